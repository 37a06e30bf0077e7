// Turns a config function's `coverage` argument into wrapped encoders and their widths.
//
//   coverage       a preset's name, or an object of options whose `preset` names one to start from
//   presets        the model's presets, besides 'none'
//   layers         for each name of a layer, the key of the encoder to wrap and the site in it
//   default_layer  the layer that is used where the options name none
local common = import 'common.libsonnet';

function(coverage, presets, layers, default_layer='embeddings')
  local preset(name) = common.choose('coverage', name, presets { none: null });
  // The options that were asked for, or null for no coverage.
  local chosen =
    if !std.isObject(coverage) then preset(coverage)
    else if !std.objectHas(coverage, 'preset') then coverage
    else if coverage.preset == 'none' then null
    else preset(coverage.preset) + coverage;
  local options = { layer: default_layer, features: ['value'] } + chosen;
  local layer = common.choose('coverage.layer', options.layer, layers);
  local wraps(key) = chosen != null && layer.key == key;
  assert chosen == null || !std.objectHas(chosen, 'site') :
         'Choose the site of coverage with `layer`.';
  {
    // The options for a model that places coverage itself, or null for no coverage. Looking at
    // `layer` makes Jsonnet check its name.
    options:: if chosen != null && layer != null then options { preset:: null } else null,

    // How many features are appended at the 'input' or 'output' of the encoder under `key`.
    width(key, site)::
      if wraps(key) && layer.site == site then std.length(options.features) else 0,

    // The encoder under `key`, wrapped in coverage if this is where coverage enters.
    wrap(key, encoder)::
      if !wraps(key) then encoder
      else options {
        type: 'coverage',
        encoder: encoder,
        site: layer.site,
        layer:: null,
        preset:: null,
      },
  }
