local small = import 'small.libsonnet';

local model = small.one_epoch(small.esim);
local start = model(small.start), order = model(small.start + small.order);
local rarity = model(small.start + small.rarity);
local both = model(small.start + small.order + small.rarity);
local pairs = { dataset_reader+: { order_pairs: 0.15 } }, debias = { model+: { debias: true } };

small.nli + small.choosing + small.development_parts {
  title: 'Options for the small ESIM',
  baseline: 'start',
  variants: [
    { name: 'none', config: model('none') },
    { name: 'start', config: start },
    { name: '+ order', config: order },
    { name: '+ rarity', config: rarity },
    { name: '+ pairs', config: start + pairs },
    { name: '+ debias', config: start + debias },
    { name: '+ order, pairs', config: order + pairs },
    { name: '+ order, pairs, debias', config: order + pairs + debias },
    { name: '+ order, rarity', config: both },
    { name: '+ order, rarity, pairs, debias', config: both + pairs + debias },
    { name: '+ rarity, pairs, debias', config: rarity + pairs + debias },
  ],
}
