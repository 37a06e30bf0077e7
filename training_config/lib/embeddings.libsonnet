// The indexers, embedders and total width for word vectors, ELMo or both.
// With neither, every word gets a vector derived from its spelling.
local published = 'https://allennlp.s3.amazonaws.com/models/elmo/2x4096_512_2048cnn_2xhighway/' +
                  'elmo_2x4096_512_2048cnn_2xhighway';

function(vectors, vectors_dim, pack_vectors, elmo)
  local use_elmo = elmo != false && elmo != null;
  local use_vectors = vectors != null || !use_elmo;
  local elmo_options = {
    type: 'elmo_token_embedder',
    options_file: published + '_options.json',
    weight_file: published + '_weights.hdf5',
    dropout: 0,  // The model drops its embeddings itself, after coverage has seen them.
    dim:: 1024,
  } + (if std.isObject(elmo) then elmo else {});
  {
    dim: (if use_vectors then vectors_dim else 0) + (if use_elmo then elmo_options.dim else 0),
    indexers: {
      [if use_vectors then 'tokens']: { type: 'open_vocabulary' },
      [if use_elmo then 'elmo']: { type: 'elmo_characters' },
    },
    embedders: {
      [if use_vectors then 'tokens']: {
        type: 'open_vocabulary',
        embedding_dim: vectors_dim,
        vectors: vectors,
        pack_vectors: pack_vectors,
      },
      [if use_elmo then 'elmo']: elmo_options,
    },
  }
