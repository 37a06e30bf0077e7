// Parts that every model's config shares.
{
  // Returns options[name], or fails with an error that names the `argument` and lists the choices.
  choose(argument, name, options)::
    if std.isString(name) && std.objectHas(options, name) then options[name]
    else error '%s must be one of %s, not %s' % [
      argument,
      std.join(', ', std.objectFields(options)),
      std.toString([name]),
    ],

  multinli:: {
    local prefix = 'data/multinli_1.0/multinli_1.0_',
    train: prefix + 'train.jsonl',
    dev: [prefix + 'dev_matched.jsonl', prefix + 'dev_mismatched.jsonl'],
  },
  squad:: { train: 'data/squad/train-v1.1.json', dev: 'data/squad/dev-v1.1.json' },
  // The default of `dev`. A published development set goes only with its own training file.
  dev_for(train, published):: if train == published.train then published.dev else null,

  recommended_coverage:: {
    features: ['value', 'same_word', 'rare_match', 'nearby_matches'],
    similarity: 'cosine',
    both_texts: true,
    scaling: 'fixed',
  },

  typed_coverage:: $.recommended_coverage {
    features+: ['same_lemma', 'synonym', 'more_specific', 'more_general', 'antonym', 'sibling'],
  },

  // What every run starts from: its seeds, its data and the trainer's common parts.
  experiment(seed, train, dev):: {
    random_seed: seed,
    numpy_seed: seed,
    pytorch_seed: seed,
    train_data_path: train,
    validation_data_path: dev,
    datasets_for_vocab_creation: ['train'],
    evaluation: { type: 'per_example' },
    trainer: {
      // The check runs the first batch twice, which would count twice in the metrics.
      run_confidence_checks: false,
      callbacks: ['trim_memory'],
      checkpointer: { type: 'resumable' },
    },
  },

  // The size `small` trains for these epochs, or longer where the rows are few. A config's own
  // `num_epochs` outranks both.
  at_least(epochs):: { min_epochs: epochs, min_steps: 200 },

  // The arguments that are options of both readers.
  reader_options(labels, language):: {
    [if labels != null then 'labels']: labels,
    [if language != null then 'language']: language,
  },

  // What to add to a config that starts from an archive. The model is then the archive's, so the
  // config keeps only the parts of it that the user has named.
  //   init       the archive, or null
  //   coverage   [] if the user has left `coverage` out, and otherwise [options]. A list is needed
  //              because the options of 'none' are null.
  //   embedders  the blocks of the embedders that the user has named
  from_archive(init, coverage, embedders):: if init == null then {} else {
    init: { archive: init, [if coverage != [] then 'coverage']: coverage[0] },
    local type = super.model.type,
    model: { type: type, text_field_embedder: { token_embedders: embedders } },
    dataset_reader+: { token_indexers:: null },
    validation_dataset_reader+: { token_indexers:: null },
  },

  bilstm(input_dim, hidden_dim):: {
    type: 'fast_lstm',
    input_size: input_dim,
    hidden_size: hidden_dim,
    bidirectional: true,
  },

  dense(input_dim, output_dim, activation, dropout=0):: {
    input_dim: input_dim,
    hidden_dims: output_dim,
    num_layers: 1,
    activations: activation,
    dropout: dropout,
  },
}
