// Runs offline, from the folder above training_config/. The pairs are generated and model-labelled.
local esim = import '../lib/esim.libsonnet';
local data = 'training_config/demo/';

local model(coverage) = esim(coverage=coverage, train=data + 'nli_train.tsv', dev=data + 'nli_dev.tsv') + {
  data_loader+: { batch_sampler+: { batch_size: 16 } },
  trainer+: { num_epochs: 4, validation_metric: '-loss' },
};

{
  title: 'Coverage on the demo pairs',
  description: 'The pairs are generated and model-labelled. They show the tool, not the method.',
  variants: [
    { name: 'ESIM', config: model('none') },
    { name: 'ESIM + coverage', config: model('recommended') },
  ],
  baseline: 'ESIM',
  seeds: [1, 2, 3],
  dev: { name: 'Demo', path: data + 'nli_dev.tsv' },
  tests: [{ name: 'Demo test', path: data + 'nli_test.tsv' }],
}
