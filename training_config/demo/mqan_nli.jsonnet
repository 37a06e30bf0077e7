// Runs offline, from the folder above training_config/. The pairs are generated and model-labelled.
local mqan = import '../lib/mqan.libsonnet';

mqan(
  task='nli',
  coverage='recommended',
  train='training_config/demo/nli_train.tsv',
  dev='training_config/demo/nli_dev.tsv',
) + {
  data_loader+: { batch_size: 16 },
  trainer+: { num_epochs: 8, validation_metric: '-loss' },
}
