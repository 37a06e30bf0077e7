// What the studies of the cross-encoders share. benchmarks/samples.py writes their sets.
local cross_encoder = import '../../training_config/lib/cross_encoder.libsonnet';

local study(suffix) = {
  local sample(name) = { name: name, path: 'data/samples/%s%s.jsonl' % [std.asciiLower(name), suffix] },
  baseline: 'none',
  seeds: [1, 2, 3],
  dev: sample('MultiNLI'),
  tests: std.map(sample, ['SNLI', 'Glockner', 'SICK']),
};

{
  // Neither saw SNLI or MultiNLI. The rate was not tuned.
  minilm:: { name: 'cross-encoder/ms-marco-MiniLM-L6-v2', lr: 1e-4, trainer: { min_steps: 250 } },
  distilroberta:: {
    name: 'distilbert/distilroberta-base',
    lr: 1e-4,
    // It costs four times as much a step, so the upper three of its six layers alone are tuned.
    trainer: { min_steps: 125, no_grad: [@'\.embeddings\.', @'\.layer\.[012]\.'] },
  },

  // A run takes its least steps or one epoch, whichever is more, and ends with its last weights.
  variant(checkpoint, layer, rows, batch_size=16):: {
    name: layer,
    config: cross_encoder(
      name=checkpoint.name,
      coverage=if layer == 'none' then layer else { preset: 'recommended', layer: layer },
      train='data/nli/multinli_train_subset.jsonl.gz',
      lr=checkpoint.lr,
      batch_size=batch_size,
    ) {
      validation_data_path:: null,
      dataset_reader+: { sample: rows },
      trainer+: { min_epochs: 1 } + checkpoint.trainer,
    },
  },

  study:: study(''),
  // Its sets have 500 rows each.
  small_study:: study('_500'),
}
