// A trained checker that goes on to learn from a user's labelled rows. docs/fine_tuning.md
// describes the arguments.
local trained_checker = import 'trained_checker.libsonnet';

function(
  train,
  dev=null,
  start='default',
  hold_out=0.2,
  coverage=null,
  seed=1,
  epochs=null,
  lr=3e-4,
  batch_size=8,
  bfloat16=false,
  reader={},
)
  trained_checker(
    train,
    coverage=coverage,
    start=start,
    seed=seed,
    epochs=epochs,
    lr=lr,
    batch_size=batch_size,
    bfloat16=bfloat16,
    reader=reader { hold_out: if dev == null then hold_out else 0 },
  ) {
    trainer+: (if epochs == null then { num_epochs:: null, min_epochs: 1, min_steps: 60 } else {}) + {
      callbacks+: [{
        type: 'fine_tuning',
        start: start,
        reader: $.dataset_reader,
        train_data_path: train,
        dev_data_path: dev,
      }],
    },
  }
