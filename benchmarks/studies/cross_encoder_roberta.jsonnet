local shared = import 'cross_encoder.libsonnet';

shared.small_study {
  title: 'DistilRoBERTa on few rows',
  train_sizes: [500],
  variants: [shared.variant(shared.distilroberta, layer, 2000) for layer in ['none', 'head']],
}
