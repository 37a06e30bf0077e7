local small = import 'small.libsonnet';

small.qa + small.choosing {
  title: 'Ablations of the small BiDAF',
  baseline: 'all',
  variants: small.ablations(small.one_epoch(small.bidaf), small.start + small.rarity),
}
