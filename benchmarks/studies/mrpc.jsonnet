local small = import 'small.libsonnet';

small.pairs(
  'MRPC',
  'data/pairs/msr_paraphrase_test.txt',
  labels=['different', 'same'],
  reader={ columns: { label: 0, premise: 3, hypothesis: 4 } },
)
