// A checker's head, fitted to labelled texts. docs/check.md describes its terms.
local answer = ['bias', 'entailment', 'contradiction'];
local with_answer(feature) = [feature, 'entailment*' + feature, 'contradiction*' + feature];
local kinds = ['missing_count', 'missing_number', 'missing_name', 'unread_number', 'unread_name', 'unread_negation'];
local presets = { none: [], recommended: with_answer('length') + with_answer('missing') + kinds };

// `coverage` is a preset or a list of terms. `name` is the inference model, by default that of `check`.
function(train, dev=null, coverage='recommended', name=null, reader={}) {
  local terms = if std.isArray(coverage) then coverage else presets[coverage],

  dataset_reader: { type: 'coverage_documents' } + reader,
  train_data_path: train,
  [if dev != null then 'validation_data_path']: dev,
  model: {
    type: 'coverage_checker',
    model_name: name,
    weights: { [term]: 0 for term in std.set(answer + terms) },
    penalty: 3,
  },
  data_loader: { type: 'fast', batch_size: 64 },
  trainer: { type: 'coverage_regression' },
}
