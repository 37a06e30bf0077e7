local small = import 'small.libsonnet';

small.nli {
  title: 'Small MQAN for NLI',
  variants: small.presets(small.mqan_nli, ['none', 'paper', 'recommended']),
  references: small.published('nli', 'MQAN'),
}
