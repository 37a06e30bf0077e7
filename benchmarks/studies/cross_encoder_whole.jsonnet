local shared = import 'cross_encoder.libsonnet';
local small = import 'small.libsonnet';

local whole(name, file) = { name: name, path: 'data/nli/' + file };

shared.study {
  title: 'MiniLM on the whole subset',
  seeds: [1],
  variants: [shared.variant(shared.minilm, layer, null, batch_size=32) for layer in ['none', 'head']],
  dev: whole('MultiNLI', 'multinli_1.0_dev_matched.jsonl.gz'),
  tests: [
    whole('SNLI', 'snli_1.0_test.jsonl.gz'),
    whole('Glockner', 'glockner.jsonl'),
    whole('SICK', 'SICK_test_annotated.txt'),
  ],
  references: small.published('nli', 'ESIM'),
}
