// A checker that is trained to read whole answers. docs/checker.md describes the arguments.
local common = import 'common.libsonnet';

function(
  train,
  dev=null,
  coverage=null,
  name=null,
  start=null,
  seed=1,
  epochs=1,
  lr=1e-3,
  batch_size=8,
  bfloat16=false,
  reader={},
)
  common.experiment(seed, train, dev) {
    dataset_reader: { type: 'coverage_documents' } + reader,
    model: {
      type: 'coverage_trained_checker',
      model_name: name,
      coverage: coverage,
      pretrained_file: start,
    },
    data_loader: { type: 'fast', batch_size: batch_size, shuffle: true },
    validation_data_loader: { type: 'fast', batch_size: 64 },
    trainer+: {
      num_epochs: epochs,
      validation_metric: '+auc',
      grad_norm: 1,
      optimizer: {
        type: 'adamw',
        lr: lr,
        weight_decay: 0,
        // At the adapters' rate, coverage would stay too faint beside a piece's embedding.
        parameter_groups: [[['_coverage$'], { lr: 4 * lr }]],
      },
      learning_rate_scheduler: { type: 'slanted_triangular', cut_frac: 0.05 },
      checkpointer+: { save_every_num_seconds: 300 },
      callbacks+: ['write_checker'] + if bfloat16 then ['bfloat16'] else [],
    },
  }
