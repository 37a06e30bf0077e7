local esim = import '../../training_config/lib/esim.libsonnet';
local small = import 'small.libsonnet';

// The development set chooses the best of three epochs, by MAP.
local part = 'data/ranking/WikiQASent-%s.txt.gz';
local model(coverage) =
  esim(coverage=coverage, vectors='data/vectors.txt', train=part % 'train', dev=part % 'dev') + small.epochs(3);

{
  title: 'Small ESIM on WikiQA',
  baseline: 'none',
  seeds: [1, 2, 3],
  dev: { name: 'Development', path: part % 'dev' },
  tests: [{ name: 'WikiQA', path: part % 'test' }],
  controls: ['overlap'],
  variants: small.presets(model, ['none', 'recommended']) + [
    { name: 'MiniLM reranker', pretrained: 'cross-encoder/ms-marco-MiniLM-L6-v2' },
    // The same runs, against the other baseline.
    { name: 'recommended again', config: model('recommended'), baseline: 'Word overlap' },
  ],
}
