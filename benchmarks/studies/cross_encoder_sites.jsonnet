local shared = import 'cross_encoder.libsonnet';

// The layer with the best mean AUC on the development set is the preset's.
shared.study {
  title: 'Where coverage enters MiniLM',
  seeds: [1, 2],
  tests: [],
  variants: [shared.variant(shared.minilm, layer, 2000) for layer in ['none', 'embeddings', 'attention', 'head']],
}
