// What the studies of the small models share. docs/results.md describes the files.
local bidaf = import '../../training_config/lib/bidaf.libsonnet';
local esim = import '../../training_config/lib/esim.libsonnet';
local mqan = import '../../training_config/lib/mqan.libsonnet';
local study = import '../../training_config/lib/study.libsonnet';
local full_size = {
  nli: (import '../../training_config/paper/study_nli.jsonnet')(),
  qa: (import '../../training_config/paper/study_qa.jsonnet')(),
};

// Every run ends with its last epoch's weights, so training never reads the development set.
local unvalidated = { validation_data_path:: null };
// The rows are many, so this is what the size `small` comes to.
local epochs(count) = { trainer+: { num_epochs: count, min_epochs:: null, min_steps:: null } };
local vectors = 'data/vectors.txt';
local multinli = 'data/nli/multinli_train_subset.jsonl.gz';
local squad = 'data/qa/squad-train-v1.1-subset.json.gz';

{
  epochs:: epochs,
  esim(coverage):: esim(coverage=coverage, vectors=vectors, train=multinli) + unvalidated + epochs(2),
  bidaf(coverage):: bidaf(coverage=coverage, vectors=vectors, train=squad) + unvalidated + epochs(3),
  mqan_nli(coverage):: mqan('nli', coverage=coverage, vectors=vectors, train=multinli) + unvalidated + epochs(3),
  mqan_qa(coverage):: mqan('qa', coverage=coverage, vectors=vectors, train=squad) + unvalidated + epochs(4),

  one_epoch(model):: function(coverage) model(coverage) { trainer+: { num_epochs: 1 } },
  presets(model, names):: [{ name: name, config: model(name) } for name in names],

  // The search leaves out the two sets of features whose n-gram convolution does not learn.
  search(model, layers):: study.grid(model, layers, study.paper_features[:6]),

  // `none`, the cell that won a search, and further presets.
  compared(model, layers, search, names)::
    local best = [cell for cell in $.search(model, layers) if cell.name == search.variants[1].chosen];
    $.presets(model, ['none']) + [best[0] { name: 'paper' }] + $.presets(model, names),

  // The paper's scores for a model, without coverage and with it.
  published(task, model):: [
    each { name: if std.endsWith(each.name, 'coverage') then 'Published, coverage' else 'Published, none' }
    for each in full_size[task].references
    if std.findSubstr(model, each.name) != []
  ],

  // Spelled out, so that the studies which choose the presets do not follow them.
  start:: { features: ['value', 'same_word'], similarity: 'cosine', both_texts: true, scaling: 'fixed' },
  order:: { features+: ['left_neighbour', 'right_neighbour', 'step'] },
  rarity:: { features+: ['rare_match', 'nearby_matches'] },

  // `coverage`, and then with each option taken away.
  ablations(model, coverage)::
    local without(names) = { features: [each for each in coverage.features if !std.member(names, each)] };
    local groups = { value: ['value'], same_word: ['same_word'], order: $.order.features, rarity: $.rarity.features };
    [{ name: 'all', config: model(coverage) }] + [
      { name: 'without ' + name, config: model(coverage + without(groups[name])) }
      for name in ['value', 'same_word', 'order', 'rarity']
      if std.member(coverage.features, groups[name][0])
    ] + [
      { name: 'one text', config: model(coverage { both_texts: false }) },
      { name: 'standard scaling', config: model(coverage { scaling: 'standard' }) },
      // Dot products have no fixed scale.
      { name: 'dot product', config: model(coverage { scaling: 'standard', similarity: 'dot' }), baseline: 'standard scaling' },
    ],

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

  // benchmarks/development_parts.py writes both files from the development set.
  development_parts:: {
    dev: { name: 'MultiNLI', path: 'data/dev_by_overlap.jsonl' },
    tests: [{ name: 'Reordered', path: 'data/dev_reordered.jsonl' }],
  },

  // benchmarks/held_out.py splits the training file. Its tenth chooses the best of six epochs.
  pairs(name, test, labels=null, reader={})::
    local part = 'data/held_out/%s_%%s.tsv' % std.asciiLower(name);
    local model(coverage) =
      esim(coverage=coverage, vectors=vectors, train=part % 'train', dev=part % 'dev', labels=labels, reader=reader) + epochs(6);
    {
      title: 'Small ESIM on ' + name,
      baseline: 'none',
      seeds: [1, 2, 3],
      metrics: ['accuracy', 'auc'],
      dev: { name: 'Held out', path: part % 'dev' },
      tests: [{ name: name, path: test, reader: reader + (if labels == null then {} else { numeric_labels: labels }) }],
      variants: $.presets(model, ['none', 'recommended']),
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
