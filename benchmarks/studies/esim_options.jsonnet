local small = import 'small.libsonnet';

local model = small.one_epoch(small.esim);
local start = model(small.start), order = model(small.start + small.order);
local pairs = { dataset_reader+: { order_pairs: 0.15 } }, debias = { model+: { debias: true } };

small.nli + small.choosing {
  title: 'Options for the small ESIM',
  // benchmarks/development_parts.py writes both files from the development set.
  dev: { name: 'MultiNLI', path: 'data/dev_by_overlap.jsonl' },
  tests: [{ name: 'Reordered', path: 'data/dev_reordered.jsonl' }],
  baseline: 'start',
  variants: [
    { name: 'none', config: model('none') },
    { name: 'start', config: start },
    { name: '+ order', config: order },
    { name: '+ rarity', config: model(small.start + small.rarity) },
    { name: '+ pairs', config: start + pairs },
    { name: '+ debias', config: start + debias },
    { name: '+ order, pairs', config: order + pairs },
    { name: '+ order, pairs, debias', config: order + pairs + debias },
  ],
}
