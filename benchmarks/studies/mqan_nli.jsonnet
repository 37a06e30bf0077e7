local small = import 'small.libsonnet';

small.nli {
  title: 'Small MQAN for NLI',
  metrics: ['accuracy', 'auc'],
  variants: small.presets(small.mqan_nli, ['none', 'paper', 'recommended']),
  references: small.published('nli', 'MQAN'),
}
