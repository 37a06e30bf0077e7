// A small model with each preset, trained on a subset. docs/results.md describes the files.
local nli = {
  task: 'nli',
  train:: 'data/nli/multinli_train_subset.jsonl.gz',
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
};

local qa = {
  task: 'qa',
  train:: 'data/qa/squad-train-v1.1-subset.json.gz',
  dev: { name: 'SQuAD', path: 'data/qa/squad-dev-v1.1.json.gz' },
  tests: [
    { name: 'QA-SRL', path: 'data/qa/wiki1.test.qa' },
    { name: 'QA-SRL GS', path: 'data/qa/qasrl-gs-test.jsonl.gz' },
    { name: 'AddOneSent', path: 'data/qa/adversarial_addonesent.json.gz' },
  ],
};

// `model` takes `coverage`, `vectors`, `train` and `dev` to a config.
function(title, task, model, presets, seeds)
  { nli: nli, qa: qa }[task] {
    config(coverage):: model(coverage=coverage, vectors='data/vectors.txt', train=self.train, dev=self.dev.path),
    title: title,
    variants: [{ name: preset, config: $.config(preset) } for preset in presets],
    baseline: 'none',
    seeds: seeds,
  }
