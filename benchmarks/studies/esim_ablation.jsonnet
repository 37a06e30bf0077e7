local small = import 'small.libsonnet';

small.nli + small.choosing + small.development_parts {
  title: 'Ablations of the small ESIM',
  baseline: 'all',
  variants: small.ablations(small.one_epoch(small.esim), small.start + small.order + small.rarity),
}
