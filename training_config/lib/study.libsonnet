// Grids for a study's variants. docs/studies.md describes them.
{
  // The paper's feature sets. Each has `value` (C), with any of `value_2` (C′), `position` (Q) and
  // `position_2` (Q′).
  paper_features:: [
    ['value'],
    ['value', 'value_2'],
    ['value', 'position'],
    ['value', 'value_2', 'position'],
    ['value', 'value_2', 'position_2'],
    ['value', 'value_2', 'position', 'position_2'],
    ['value', 'position_2'],
    ['value', 'position', 'position_2'],
  ],

  layers:: {
    esim: ['embeddings', 'encoder', 'projection', 'inference_encoder'],
    bidaf: ['embeddings', 'phrase_layer'],
    mqan: ['embeddings', 'encoder'],
  },

  // A cell for each layer and set of features. `model` is a function from `coverage` to a config.
  grid(model, layers, features=$.paper_features, preset='paper'):: [
    {
      name: '%s: %s' % [layer, std.join(', ', chosen)],
      config: model({ preset: preset, layer: layer, features: chosen }),
    }
    for layer in layers
    for chosen in features
  ],
}
