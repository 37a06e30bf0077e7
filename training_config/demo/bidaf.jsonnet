// Runs offline, from the folder above training_config/. The questions are generated and model-labelled.
local bidaf = import '../lib/bidaf.libsonnet';

bidaf(
  coverage='recommended',
  train='training_config/demo/qa_train.jsonl',
  dev='training_config/demo/qa_dev.jsonl',
) + {
  data_loader+: { batch_size: 16 },
  trainer+: { num_epochs: 8, validation_metric: '-loss' },
}
