local study = import '../../training_config/lib/study.libsonnet';
local small = import 'small.libsonnet';

local model = small.one_epoch(small.esim);

small.nli + small.choosing {
  title: "The paper's search for the small ESIM",
  variants: small.presets(model, ['none']) + [{ name: 'paper', grid: small.search(model, study.layers.esim) }],
}
