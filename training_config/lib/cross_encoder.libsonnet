// A pretrained transformer that reads both texts together, with or without coverage.
// docs/cross_encoders.md describes the arguments.
local common = import 'common.libsonnet';
local place_coverage = import 'coverage.libsonnet';

local presets = { recommended: common.recommended_coverage, typed: common.typed_coverage };
// The model places coverage itself, so only the layers' names matter.
local layers = { embeddings: {}, attention: {}, head: {} };
local missing_name = 'Give the `name` of a model on the Hugging Face Hub, or its folder.';

function(
  name=if init == null then error missing_name else null,
  coverage=if init == null then 'none' else null,
  train=common.multinli.train,
  dev=common.dev_for(train, common.multinli),
  seed=1,
  lr=5e-5,
  batch_size=32,
  vectors=null,
  vectors_dim=300,
  pack_vectors=true,
  truncate=false,
  checkpoint_labels=null,
  labels=null,
  language=null,
  reader={},
  init=null,
  new_last_layer=false,
)
  assert init == null || !new_last_layer :
         'With `init`, the last layer is new only for other labels. Leave `new_last_layer` out.';
  local options = place_coverage(
    if coverage == null then 'none' else coverage, presets, layers, default_layer='head'
  ).options;
  local nli_reader = { type: 'coverage_nli' } + common.reader_options(labels, language) + reader;
  // Only coverage reads word vectors. With `init`, the archive may have coverage.
  local use_vectors = vectors != null && (options != null || init != null);
  local words = {
    type: 'open_vocabulary',
    embedding_dim: vectors_dim,
    vectors: vectors,
    pack_vectors: pack_vectors,
  };
  // Torch's fused step is several times as fast, and only a group can ask AllenNLP for it.
  local transformer_group = [[@'^classifier\.'], { fused: true }];
  // At the transformer's rate, parameters that start at zero would stay near it.
  local coverage_group = [[@'^(coverage|site)\.'], { lr: 1e-3 }];
  local parameter_groups =
    if options == null then [transformer_group] else [transformer_group, coverage_group];

  common.experiment(seed, train, dev) {
    [if init != null then 'init']: { archive: init, [if coverage != null then 'coverage']: options },
    dataset_reader: { skip_empty: true } + nli_reader,
    validation_dataset_reader: nli_reader,

    model: {
      type: 'coverage_cross_encoder',
      [if name != null then 'model_name']: name,
      [if options != null && init == null then 'coverage']: options,
      [if use_vectors then 'text_field_embedder']: { token_embedders: { tokens: words } },
      [if truncate then 'truncate']: true,
      [if checkpoint_labels != null then 'checkpoint_labels']: checkpoint_labels,
      [if new_last_layer then 'new_last_layer']: true,
    },

    data_loader: {
      type: 'fast',
      batch_sampler: {
        type: 'fast_bucket',
        batch_size: batch_size,
        sorting_keys: ['pair'],
        padding_noise: 0.03,
      },
    },
    // The model puts pairs of like length together.
    validation_data_loader: { type: 'fast', batch_size: 128 },
    trainer+: common.at_least(2) {
      validation_metric: '+accuracy',
      grad_norm: 1,
      optimizer: {
        type: 'adamw',
        lr: lr,
        // With `init`, they are the archive's.
        [if init == null then 'parameter_groups']: parameter_groups,
      },
      learning_rate_scheduler: { type: 'slanted_triangular', cut_frac: 0.1 },
    },
  }
