local esim = import '../../training_config/lib/esim.libsonnet';
local small = import 'small.libsonnet';

// This encoder learned passage ranking on MS MARCO, and saw no inference data. It is slow
// on a CPU, so this trains on a third of the subset, once.
local model(coverage) = esim(
  coverage=coverage,
  transformer='cross-encoder/ms-marco-MiniLM-L6-v2',
  train='data/nli/multinli_train_subset.jsonl.gz',
) {
  validation_data_path:: null,
  dataset_reader+: { max_instances: 30000 },
} + small.epochs(1);

small.nli {
  title: 'Small ESIM over frozen MiniLM',
  dev: { name: 'MultiNLI matched', path: 'data/nli/multinli_1.0_dev_matched.jsonl.gz' },
  tests: [each for each in super.tests if each.name != 'HANS'],
  variants: small.presets(model, ['none', 'recommended']),
}
