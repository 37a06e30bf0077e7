// What the studies of the cross-encoders share. benchmarks/samples.py writes their sets.
local cross_encoder = import '../../training_config/lib/cross_encoder.libsonnet';

local sample(name) = { name: name, path: 'data/samples/%s.jsonl' % std.asciiLower(name) };

{
  // Neither saw SNLI or MultiNLI. The rates are usual ones for their sizes, and were not tuned.
  minilm:: { name: 'cross-encoder/ms-marco-MiniLM-L6-v2', lr: 1e-4 },
  distilroberta:: { name: 'distilbert/distilroberta-base', lr: 5e-5 },

  // A run takes 250 steps or one epoch, whichever is more, and ends with its last weights.
  variant(checkpoint, layer, rows):: {
    name: layer,
    config: cross_encoder(
      name=checkpoint.name,
      coverage=if layer == 'none' then layer else { preset: 'recommended', layer: layer },
      train='data/nli/multinli_train_subset.jsonl.gz',
      lr=checkpoint.lr,
      batch_size=16,
    ) {
      validation_data_path:: null,
      dataset_reader+: { sample: rows },
      trainer+: { min_epochs: 1, min_steps: 250 },
    },
  },

  study:: {
    baseline: 'none',
    seeds: [1, 2, 3],
    dev: sample('MultiNLI'),
    tests: std.map(sample, ['SNLI', 'Glockner', 'SICK']),
  },
}
