local small = import 'small.libsonnet';

local model = small.one_epoch(small.bidaf);

small.qa + small.choosing {
  title: 'Options for the small BiDAF',
  baseline: 'start',
  variants: [
    { name: 'none', config: model('none') },
    { name: 'start', config: model(small.start) },
    { name: '+ order', config: model(small.start + small.order) },
    { name: '+ rarity', config: model(small.start + small.rarity) },
  ],
}
