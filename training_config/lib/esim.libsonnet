// ESIM with or without coverage. docs/configuration.md describes the arguments.
local common = import 'common.libsonnet';
local place_coverage = import 'coverage.libsonnet';
local make_embeddings = import 'embeddings.libsonnet';

local presets = {
  paper: {
    features: ['value', 'value_2'],
    similarity: 'dot',
    both_texts: false,
    scaling: 'standard',
    ngram_filters: 64,
  },
  recommended: common.recommended_coverage,
  typed: common.typed_coverage,
  // These two also change the defaults of `order_pairs` and `debias`.
  robust: common.recommended_coverage {
    features: ['value', 'same_word', 'left_neighbour', 'right_neighbour', 'step'],
  },
  debiased: common.recommended_coverage { features: ['value', 'same_word'] },
};

local preset_name(coverage) =
  if !std.isObject(coverage) then coverage
  else if std.objectHasAll(coverage, 'preset') then coverage.preset
  else null;

local layers = {
  embeddings: { key: 'encoder', site: 'input' },
  encoder: { key: 'encoder', site: 'output' },
  projection: { key: 'inference_encoder', site: 'input' },
  inference_encoder: { key: 'inference_encoder', site: 'output' },
};

local sizes = {
  small: {
    hidden_dim: 48,
    dropout: 0.1,
    batch_size: 64,
    model: {},
    trainer: common.at_least(2) {
      grad_norm: 5,
      optimizer: { type: 'adam', lr: 3e-3 },
      learning_rate_scheduler: { type: 'slanted_triangular', cut_frac: 0.3 },
    },
  },
  paper: {
    hidden_dim: 300,
    dropout: 0.5,
    batch_size: 32,
    model: {
      initializer: {
        regexes: [
          [@'(linear_layers\.\d+\.weight|weight_ih.*)$', { type: 'xavier_uniform' }],
          [@'(linear_layers\.\d+\.bias|bias_ih.*)$', { type: 'zero' }],
          ['weight_hh', { type: 'orthogonal' }],
          ['bias_hh', { type: 'lstm_hidden_bias' }],
        ],
      },
    },
    trainer: {
      num_epochs: 75,
      patience: 5,
      grad_norm: 10,
      optimizer: { type: 'adam', lr: 4e-4 },
      learning_rate_scheduler: { type: 'reduce_on_plateau', mode: 'max', factor: 0.5, patience: 0 },
    },
  },
};

function(
  size='small',
  coverage=if init == null then 'recommended' else null,
  seed=1,
  vectors=null,
  train=common.multinli.train,
  dev=common.dev_for(train, common.multinli),
  vectors_dim=300,
  pack_vectors=false,
  elmo=false,
  reader={},
  order_pairs=if preset_name(coverage) == 'robust' then 0.15 else 0,
  debias=preset_name(coverage) == 'debiased',
  transformer=null,
  labels=null,
  language=null,
  init=null,
)
  local settings = common.choose('size', size, sizes);
  local embeddings =
    make_embeddings(vectors, vectors_dim, pack_vectors, elmo, transformer=transformer);
  local inherits_coverage = init != null && coverage == null;
  local placed = place_coverage(if inherits_coverage then 'none' else coverage, presets, layers);
  local hidden_dim = settings.hidden_dim;
  local encoder(key, input_dim) =
    placed.wrap(key, common.bilstm(input_dim + placed.width(key, 'input'), hidden_dim));
  local output_dim(key) = 2 * hidden_dim + placed.width(key, 'output');
  local num_labels = if labels == null then 3 else std.length(labels);
  local nli_reader = { type: 'coverage_nli', token_indexers: embeddings.indexers } +
                     common.reader_options(labels, language) + reader;

  common.experiment(seed, train, dev) {
    dataset_reader: {
      skip_empty: true,
      [if order_pairs != 0 then 'order_pairs']: order_pairs,
    } + nli_reader,
    validation_dataset_reader: nli_reader,

    model: {
      type: 'coverage_esim',
      dropout: settings.dropout,
      text_field_embedder: { token_embedders: embeddings.embedders },
      encoder: encoder('encoder', embeddings.dim),
      matrix_attention: { type: 'dot_product' },
      // A word, what it aligns with, their difference and their product.
      projection_feedforward: common.dense(4 * output_dim('encoder'), hidden_dim, 'relu'),
      inference_encoder: encoder('inference_encoder', hidden_dim),
      // The mean and the maximum of each text.
      output_feedforward:
        common.dense(4 * output_dim('inference_encoder'), hidden_dim, 'relu', settings.dropout),
      output_logit: common.dense(hidden_dim, num_labels, 'linear'),
      [if debias then 'debias']: true,
    } + settings.model,

    data_loader: {
      type: 'fast',
      batch_sampler: {
        type: 'fast_bucket',
        batch_size: settings.batch_size,
        sorting_keys: ['premise', 'hypothesis'],
      },
    },
    // It has no sampler, since `allennlp evaluate --batch-size` could not override one.
    validation_data_loader: { type: 'fast', batch_size: settings.batch_size },
    trainer+: { validation_metric: '+accuracy' } + settings.trainer + embeddings.tuning,
  } + common.from_archive(init, if inherits_coverage then [] else [placed.options], embeddings.given)
