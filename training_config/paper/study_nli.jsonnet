// The paper's table for NLI: ESIM and MQAN, each without coverage and with the best of a grid.
// The files under data/ are as their publishers ship them.
local common = import '../lib/common.libsonnet';
local esim = import '../lib/esim.libsonnet';
local mqan = import '../lib/mqan.libsonnet';
local study = import '../lib/study.libsonnet';

local published(name, scores) = {
  name: 'Moosavi et al. 2019, ' + name,
  scores: {
    [['MultiNLI', 'SNLI', 'Glockner', 'SICK'][index]]: { accuracy: scores[index] / 100 }
    for index in std.range(0, 3)
  },
};

function(elmo=true)
  local with_esim(coverage) = esim(size='paper', elmo=elmo, coverage=coverage);
  local with_mqan(coverage) = mqan(
    task='nli',
    size='paper',
    coverage=coverage,
    vectors='data/glove.840B.300d.txt',
    ngram_vectors='data/charNgram.txt',
    free_decoding=true,
  );
  {
    title: 'Coverage in natural language inference',
    variants: [
      { name: 'ESIM', config: with_esim('none') },
      { name: 'ESIM + coverage', grid: study.grid(with_esim, study.layers.esim) },
      { name: 'MQAN', config: with_mqan('none') },
      { name: 'MQAN + coverage', grid: study.grid(with_mqan, study.layers.mqan), baseline: 'MQAN' },
    ],
    baseline: 'ESIM',
    seeds: [1, 2, 3],
    dev: { name: 'MultiNLI', path: common.multinli.dev },
    tests: [
      { name: 'SNLI', path: 'data/snli_1.0/snli_1.0_test.jsonl' },
      { name: 'Glockner', path: 'data/breaking_nli/dataset.jsonl' },
      { name: 'SICK', path: 'data/SICK/SICK.txt', reader: { split: 'test' } },
    ],
    references: [
      published('ESIM', [80.04, 68.70, 60.21, 51.37]),
      published('ESIM + coverage', [80.38, 70.05, 67.47, 52.65]),
      published('MQAN', [72.30, 60.91, 41.82, 53.95]),
      published('MQAN + coverage', [73.84, 65.38, 78.69, 54.55]),
    ],
  }
