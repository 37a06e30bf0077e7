// Runs offline, from the folder above training_config/. The pairs are generated and model-labelled.
local esim = import '../lib/esim.libsonnet';

esim(
  coverage='recommended',
  train='training_config/demo/nli_train.tsv',
  dev='training_config/demo/nli_dev.tsv',
) + {
  data_loader+: { batch_sampler+: { batch_size: 16 } },
  // Accuracy is perfect long before the model is sure, so the loss chooses the epoch.
  trainer+: { num_epochs: 8, validation_metric: '-loss' },
}
