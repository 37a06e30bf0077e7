// MQAN with or without coverage. docs/configuration.md describes the arguments.
local common = import 'common.libsonnet';
local place_coverage = import 'coverage.libsonnet';
local make_embeddings = import 'embeddings.libsonnet';

local small_trainer(epochs, rate) = common.at_least(epochs) {
  optimizer: { type: 'adam', lr: rate, betas: [0.9, 0.98], eps: 1e-9 },
  learning_rate_scheduler: { type: 'slanted_triangular', cut_frac: 0.3 },
};

local tasks = {
  nli: {
    train: common.multinli.train,
    dev: common.multinli.dev,
    paper_features: ['value', 'value_2', 'position', 'position_2'],
    skipped: { skip_context_over: 400 },
    metric: '+accuracy',
    small: { batch_size: 64, trainer: small_trainer(3, 3e-3) },
  },
  qa: {
    train: common.squad.train,
    dev: common.squad.dev,
    paper_features: ['value', 'value_2'],
    skipped: { skip_unaligned: true, skip_context_over: 400, skip_answer_over: 50 },
    metric: '+f1',
    small: { batch_size: 32, trainer: small_trainer(4, 3e-3) },
  },
};

local sizes(task) = {
  small: task.small {
    shape: {
      hidden_dim: 64,
      feedforward_dim: 48,
      num_heads: 2,
      num_layers: 1,
      dropout: 0,
      coattention_dropout: 0.1,
    },
    vocabulary_size: 1000,
    ngrams: false,
  },
  paper: {
    shape: {
      hidden_dim: 200,
      feedforward_dim: 150,
      num_heads: 3,
      num_layers: 2,
      dropout: 0.2,
      coattention_dropout: 0.3,
    },
    vocabulary_size: 50000,
    ngrams: true,
    batch_size: 9000,  // Never reached: the bound on tokens decides.
    trainer: {
      num_epochs: 50,
      patience: 5,
      optimizer: { type: 'adam', betas: [0.9, 0.98], eps: 1e-9 },
      learning_rate_scheduler: { type: 'noam', model_size: 200, warmup_steps: 800 },
    },
  },
};

function(
  task='nli',
  size='small',
  coverage=if init == null then 'recommended' else null,
  seed=1,
  vectors=null,
  train=common.choose('task', task, tasks).train,
  dev=common.dev_for(train, common.choose('task', task, tasks)),
  vectors_dim=300,
  pack_vectors=false,
  elmo=false,
  reader={},
  ngram_vectors=null,
  free_decoding=false,
  transformer=null,
  labels=null,
  language=null,
  init=null,
)
  local chosen = common.choose('task', task, tasks);
  local settings = common.choose('size', size, sizes(chosen));
  local use_ngrams = settings.ngrams || ngram_vectors != null;
  local ngrams = if use_ngrams then { vectors: ngram_vectors } else null;
  local embeddings = make_embeddings(
    vectors, vectors_dim, pack_vectors, elmo, ngrams=ngrams, transformer=transformer
  );
  local presets = {
    paper: {
      features: chosen.paper_features,
      similarity: 'dot',
      both_texts: false,
      scaling: 'standard',
      ngram_filters: 64,
    },
    recommended: common.recommended_coverage { layer: 'embeddings' },
    typed: common.typed_coverage { layer: 'embeddings' },
  };
  // The model places coverage itself, so only the layers' names matter.
  local layers = { embeddings: {}, encoder: {} };
  local inherits_coverage = init != null && coverage == null;
  local placed = place_coverage(
    if inherits_coverage then 'none' else coverage, presets, layers, default_layer='encoder'
  );
  local type = 'coverage_mqan_' + task;
  local mqan_reader = { type: type, token_indexers: embeddings.indexers } +
                      common.reader_options(labels, language) + reader;
  local loader = { type: 'bounded', batch_size: settings.batch_size, max_batch_tokens: 9000 };

  common.experiment(seed, train, dev) {
    dataset_reader: { skip_empty: true } + chosen.skipped + mqan_reader,
    validation_dataset_reader: mqan_reader,
    // AllenNLP adds two words: padding and unknown.
    vocabulary: { max_vocab_size: { generated_words: settings.vocabulary_size - 2 } },

    model: {
      type: type,
      text_field_embedder: { token_embedders: embeddings.embedders },
      token_indexers: $.dataset_reader.token_indexers,
      shape: settings.shape,
      coverage: placed.options,
      [if task == 'nli' then 'free_decoding']: free_decoding,
    },

    data_loader: loader { shuffle: true },
    validation_data_loader: loader,
    trainer+:
      { validation_metric: chosen.metric, grad_norm: 1 } + settings.trainer + embeddings.tuning,
  } + common.from_archive(init, if inherits_coverage then [] else [placed.options], embeddings.given)
