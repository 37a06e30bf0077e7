// The paper's table for question answering: BiDAF and MQAN, each without coverage and with the best
// of a grid. The files under data/ are as their publishers ship them.
local bidaf = import '../lib/bidaf.libsonnet';
local common = import '../lib/common.libsonnet';
local mqan = import '../lib/mqan.libsonnet';
local study = import '../lib/study.libsonnet';

// docs/mqan.md says why MQAN's published EM stands under `raw_em`.
local published(name, em, scores) = {
  name: 'Moosavi et al. 2019, ' + name,
  scores: {
    SQuAD: { [em]: scores[0] / 100, f1: scores[1] / 100 },
    'QA-SRL': { [em]: scores[2] / 100, f1: scores[3] / 100 },
  },
};

function(elmo=true)
  local with_bidaf(coverage) =
    bidaf(size='paper', elmo=elmo, vectors='data/glove.6B.100d.txt', vectors_dim=100, coverage=coverage);
  local with_mqan(coverage) = mqan(
    task='qa',
    size='paper',
    coverage=coverage,
    vectors='data/glove.840B.300d.txt',
    ngram_vectors='data/charNgram.txt',
  );
  {
    title: 'Coverage in question answering',
    task: 'qa',
    metrics: ['em', 'raw_em', 'f1'],
    variants: [
      { name: 'BiDAF', config: with_bidaf('none') },
      { name: 'BiDAF + coverage', grid: study.grid(with_bidaf, study.layers.bidaf) },
      { name: 'MQAN', config: with_mqan('none') },
      { name: 'MQAN + coverage', grid: study.grid(with_mqan, study.layers.mqan), baseline: 'MQAN' },
    ],
    baseline: 'BiDAF',
    seeds: [1, 2, 3],
    dev: { name: 'SQuAD', path: common.squad.dev },
    tests: [{ name: 'QA-SRL', path: 'data/qasrl/wiki1.test.qa' }],
    references: [
      published('BiDAF', 'em', [70.43, 79.76, 28.35, 49.98]),
      published('BiDAF + coverage', 'em', [71.07, 80.15, 30.58, 52.43]),
      published('MQAN', 'raw_em', [31.76, 75.37, 10.99, 50.10]),
      published('MQAN + coverage', 'raw_em', [32.67, 76.83, 10.63, 50.89]),
    ],
  }
