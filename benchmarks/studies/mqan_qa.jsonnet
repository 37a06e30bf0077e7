local small = import 'small.libsonnet';

small.qa {
  title: 'Small MQAN for question answering',
  metrics: ['em', 'raw_em', 'f1'],
  variants: small.presets(small.mqan_qa, ['none', 'paper', 'recommended']),
  references: small.published('qa', 'MQAN'),
}
