// BiDAF with or without coverage. docs/configuration.md describes the arguments.
local common = import 'common.libsonnet';
local place_coverage = import 'coverage.libsonnet';
local make_embeddings = import 'embeddings.libsonnet';

local presets = {
  paper: { features: ['value'], similarity: 'dot', both_texts: false, scaling: 'standard' },
  recommended: common.recommended_coverage,
  typed: common.typed_coverage,
};

local layers = {
  embeddings: { key: 'phrase_layer', site: 'input' },
  phrase_layer: { key: 'phrase_layer', site: 'output' },
};

local sizes = {
  small: {
    hidden_dim: 32,
    dropout: 0.1,
    batch_size: 32,
    characters: false,
    highway_layers: 0,
    modeling: {},
    trainer: common.at_least(3) {
      optimizer: { type: 'adam', lr: 5e-3 },
      learning_rate_scheduler: { type: 'slanted_triangular', cut_frac: 0.3 },
    },
  },
  paper: {
    hidden_dim: 100,
    dropout: 0.2,
    batch_size: 40,
    characters: true,
    highway_layers: 2,
    modeling: { num_layers: 2, dropout: 0.2 },
    trainer: {
      num_epochs: 20,
      patience: 10,
      optimizer: { type: 'adam', betas: [0.9, 0.9] },
      learning_rate_scheduler: { type: 'reduce_on_plateau', mode: 'max', factor: 0.5, patience: 2 },
    },
  },
};

function(
  size='small',
  coverage=if init == null then 'recommended' else null,
  seed=1,
  vectors=null,
  train=common.squad.train,
  dev=common.dev_for(train, common.squad),
  vectors_dim=300,
  pack_vectors=false,
  elmo=false,
  reader={},
  max_answer_tokens=null,
  transformer=null,
  language=null,
  init=null,
)
  local settings = common.choose('size', size, sizes);
  local embeddings = make_embeddings(
    vectors, vectors_dim, pack_vectors, elmo, settings.characters, transformer=transformer
  );
  local inherits_coverage = init != null && coverage == null;
  local placed = place_coverage(if inherits_coverage then 'none' else coverage, presets, layers);
  local hidden_dim = settings.hidden_dim;
  local phrase_input_dim = embeddings.dim + placed.width('phrase_layer', 'input');
  local encoded_dim = 2 * hidden_dim + placed.width('phrase_layer', 'output');
  // A word, the question's words that it attends to, and its products with both attentions.
  local merged_dim = 4 * encoded_dim;
  local qa_reader = { type: 'coverage_qa', token_indexers: embeddings.indexers } +
                    common.reader_options(null, language) + reader;

  common.experiment(seed, train, dev) {
    dataset_reader: { skip_empty: true, skip_unaligned: true } + qa_reader,
    validation_dataset_reader: qa_reader,

    model: {
      type: 'coverage_bidaf',
      dropout: settings.dropout,
      text_field_embedder: { token_embedders: embeddings.embedders },
      num_highway_layers: settings.highway_layers,
      phrase_layer: placed.wrap('phrase_layer', common.bilstm(phrase_input_dim, hidden_dim)),
      matrix_attention: {
        type: 'linear',
        combination: 'x,y,x*y',
        tensor_1_dim: encoded_dim,
        tensor_2_dim: encoded_dim,
      },
      modeling_layer: common.bilstm(merged_dim, hidden_dim) + settings.modeling,
      // The merged word, its modelled state, the expected start's state, and their product.
      span_end_encoder: common.bilstm(merged_dim + 3 * 2 * hidden_dim, hidden_dim),
      max_answer_tokens: max_answer_tokens,
    },

    data_loader: { type: 'bounded', batch_size: settings.batch_size, shuffle: true },
    validation_data_loader: { type: 'bounded', batch_size: settings.batch_size },
    trainer+: { validation_metric: '+f1', grad_norm: 5 } + settings.trainer + embeddings.tuning,
  } + common.from_archive(init, if inherits_coverage then [] else [placed.options], embeddings.given)
