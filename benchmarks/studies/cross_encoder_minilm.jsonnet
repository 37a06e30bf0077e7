local shared = import 'cross_encoder.libsonnet';

shared.study {
  title: 'MiniLM on few rows',
  train_sizes: [500],
  variants: [shared.variant(shared.minilm, layer, 2000) for layer in ['none', 'head']],
}
