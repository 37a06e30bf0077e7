// The indexers, embedders and total width for word vectors, ELMo or both.
// With neither, every word gets a vector derived from its spelling.
// `characters` adds BiDAF's convolution over a word's bytes, and `ngrams`, an object that names
// their `vectors`, adds MQAN's character n-grams.
local published = 'https://allennlp.s3.amazonaws.com/models/elmo/2x4096_512_2048cnn_2xhighway/' +
                  'elmo_2x4096_512_2048cnn_2xhighway';

function(vectors, vectors_dim, pack_vectors, elmo, characters=false, ngrams=null)
  local use_elmo = elmo != false && elmo != null;
  local use_vectors = vectors != null || !use_elmo;
  local elmo_options = {
    type: 'elmo_token_embedder',
    options_file: published + '_options.json',
    weight_file: published + '_weights.hdf5',
    dropout: 0,  // The model drops its embeddings itself, after coverage has seen them.
    dim:: 1024,
  } + (if std.isObject(elmo) then elmo else {});
  local filters = if characters then 100 else 0;
  local ngram_dim = if ngrams != null then 100 else 0;
  {
    dim: (if use_vectors then vectors_dim else 0) + (if use_elmo then elmo_options.dim else 0) + filters + ngram_dim,
    indexers: {
      [if use_vectors then 'tokens']: { type: 'open_vocabulary' },
      [if use_elmo then 'elmo']: { type: 'elmo_characters' },
      [if ngrams != null then 'ngrams']: { type: 'character_ngrams' },
      [if characters then 'characters']: {
        type: 'characters',
        // Ids 1 to 256 are bytes, and the last two mark a word's ends.
        character_tokenizer: { byte_encoding: 'utf-8', start_tokens: [259], end_tokens: [260] },
        min_padding_length: 5,
      },
    },
    embedders: {
      [if use_vectors then 'tokens']: {
        type: 'open_vocabulary',
        embedding_dim: vectors_dim,
        vectors: vectors,
        pack_vectors: pack_vectors,
      },
      [if use_elmo then 'elmo']: elmo_options,
      [if ngrams != null then 'ngrams']: ngrams {
        type: 'character_ngrams',
        embedding_dim: ngram_dim,
        pack_vectors: pack_vectors,
      },
      [if characters then 'characters']: {
        type: 'character_encoding',
        embedding: { num_embeddings: 262, embedding_dim: 16, vocab_namespace: null },
        encoder: { type: 'cnn', embedding_dim: 16, num_filters: filters, ngram_filter_sizes: [5] },
        dropout: 0.2,
      },
    },
  }
