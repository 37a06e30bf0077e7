// What the studies of the small models share. docs/results.md describes the files.
local bidaf = import '../../training_config/lib/bidaf.libsonnet';
local esim = import '../../training_config/lib/esim.libsonnet';
local mqan = import '../../training_config/lib/mqan.libsonnet';

// Every run ends with its last epoch's weights, so training never reads the development set.
local unvalidated = { validation_data_path:: null };
local vectors = 'data/vectors.txt';
local multinli = 'data/nli/multinli_train_subset.jsonl.gz';
local squad = 'data/qa/squad-train-v1.1-subset.json.gz';

{
  esim(coverage):: esim(coverage=coverage, vectors=vectors, train=multinli) + unvalidated,
  bidaf(coverage):: bidaf(coverage=coverage, vectors=vectors, train=squad) + unvalidated,
  mqan_nli(coverage):: mqan('nli', coverage=coverage, vectors=vectors, train=multinli) + unvalidated,
  mqan_qa(coverage):: mqan('qa', coverage=coverage, vectors=vectors, train=squad) + unvalidated,

  one_epoch(model):: function(coverage) model(coverage) { trainer+: { num_epochs: 1 } },
  presets(model, names):: [{ name: name, config: model(name) } for name in names],

  // Spelled out, so that the studies which choose the presets do not follow them.
  start:: { features: ['value', 'same_word'], similarity: 'cosine', both_texts: true, scaling: 'fixed' },
  order:: { features+: ['left_neighbour', 'right_neighbour', 'step'] },
  rarity:: { features+: ['rare_match', 'nearby_matches'] },

  // A study that chooses has one seed and no test sets.
  choosing:: { seeds: [1], tests: [] },

  nli:: {
    task: 'nli',
    baseline: 'none',
    seeds: [1, 2, 3],
    dev: {
      name: 'MultiNLI',
      path: ['data/nli/multinli_1.0_dev_%s.jsonl.gz' % part for part in ['matched', 'mismatched']],
    },
    tests: [
      { name: 'SNLI', path: 'data/nli/snli_1.0_test.jsonl.gz' },
      { name: 'Glockner', path: 'data/nli/glockner.jsonl' },
      { name: 'SICK', path: 'data/nli/SICK_test_annotated.txt' },
      { name: 'HANS', path: 'data/nli/hans.jsonl.gz' },
    ],
  },

  qa:: {
    task: 'qa',
    baseline: 'none',
    seeds: [1, 2, 3],
    dev: { name: 'SQuAD', path: 'data/qa/squad-dev-v1.1.json.gz' },
    tests: [
      { name: 'QA-SRL', path: 'data/qa/wiki1.test.qa' },
      { name: 'QA-SRL GS', path: 'data/qa/qasrl-gs-test.jsonl.gz' },
      { name: 'AddOneSent', path: 'data/qa/adversarial_addonesent.json.gz' },
    ],
  },
}
