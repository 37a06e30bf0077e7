// Parts that every model's config shares.
{
  // options[name], or an error that lists the choices.
  choose(argument, name, options)::
    if std.isString(name) && std.objectHas(options, name) then options[name]
    else error '%s must be one of %s, not %s' % [
      argument,
      std.join(', ', std.objectFields(options)),
      std.toString([name]),
    ],

  // AllenNLP's three seeds from one.
  seeds(seed):: { random_seed: seed, numpy_seed: seed, pytorch_seed: seed },

  bilstm(input_dim, hidden_dim):: {
    type: 'lstm',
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
