local study = import '../../training_config/lib/study.libsonnet';
local small = import 'small.libsonnet';

local model = small.one_epoch(small.bidaf);

small.qa + small.choosing {
  title: "The paper's search for the small BiDAF",
  variants: small.presets(model, ['none']) + [{ name: 'paper', grid: small.search(model, study.layers.bidaf) }],
}
