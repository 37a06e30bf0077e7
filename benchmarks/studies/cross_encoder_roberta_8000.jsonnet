local shared = import 'cross_encoder.libsonnet';

shared.small_study {
  title: 'DistilRoBERTa on 8,000 rows',
  variants: [shared.variant(shared.distilroberta, layer, 8000) for layer in ['none', 'head']],
}
