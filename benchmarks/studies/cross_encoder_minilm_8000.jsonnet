local shared = import 'cross_encoder.libsonnet';

shared.study {
  title: 'MiniLM on 8,000 rows',
  variants: [shared.variant(shared.minilm, layer, 8000) for layer in ['none', 'head']],
}
