// The indexers, embedders and total width for word vectors, ELMo, a transformer, or several.
// With none, every word gets a vector derived from its spelling.
// `characters` adds BiDAF's convolution over a word's bytes, and `ngrams`, an object that names
// their `vectors`, adds MQAN's character n-grams.
local published = 'https://allennlp.s3.amazonaws.com/models/elmo/2x4096_512_2048cnn_2xhighway/' +
                  'elmo_2x4096_512_2048cnn_2xhighway';

// Guesses a transformer's width from its name. If it is wrong, the embedder's error gives the width.
local usual_width(name) =
  local has(part) = std.length(std.findSubstr(part, std.asciiLower(name))) > 0;
  if has('minilm') || has('e5-small') then 384
  else if has('large') then 1024
  else 768;

function(vectors, vectors_dim, pack_vectors, elmo, characters=false, ngrams=null, transformer=null)
  local use_elmo = elmo != false && elmo != null;
  local use_transformer = transformer != false && transformer != null;
  local use_vectors = vectors != null || !(use_elmo || use_transformer);
  local pretrained = { dim: usual_width(self.name), tune: false, lr: 2e-5 } +
                     (if std.isObject(transformer) then transformer else { name: transformer });
  local known = ['dim', 'lr', 'name', 'tune', 'window'];
  local unknown = std.setDiff(std.objectFields(pretrained), known);
  assert unknown == [] : 'transformer takes name, dim, tune, lr and window, not %s' % unknown[0];
  local elmo_options = {
    type: 'elmo_token_embedder',
    options_file: published + '_options.json',
    weight_file: published + '_weights.hdf5',
    dropout: 0,  // The model drops its embeddings itself, after coverage has seen them.
    dim:: 1024,
  } + (if std.isObject(elmo) then elmo else {});
  local filters = if characters then 100 else 0;
  local ngram_dim = if ngrams != null then 100 else 0;
  local word_dim = if use_vectors then vectors_dim else 0;
  local elmo_dim = if use_elmo then elmo_options.dim else 0;
  local transformer_dim = if use_transformer then pretrained.dim else 0;
  {
    dim: word_dim + elmo_dim + filters + ngram_dim + transformer_dim,
    // What to add to the trainer. A transformer that is tuned needs a far lower rate than the rest.
    tuning: if !(use_transformer && pretrained.tune) then {} else {
      optimizer+: { parameter_groups: [[['token_embedder_transformer'], { lr: pretrained.lr }]] },
      // `noam` gives every group the same rate, whereas `slanted_triangular` heeds a group's own.
      local scheduler = super.learning_rate_scheduler,
      learning_rate_scheduler:
        if scheduler.type == 'noam' then { type: 'slanted_triangular', cut_frac: 0.01 }
        else scheduler,
    },
    indexers: {
      [if use_vectors then 'tokens']: { type: 'open_vocabulary' },
      [if use_elmo then 'elmo']: { type: 'elmo_characters' },
      [if use_transformer then 'transformer']: { type: 'transformer_words' },
      [if ngrams != null then 'ngrams']: { type: 'character_ngrams' },
      [if characters then 'characters']: {
        type: 'characters',
        // Ids 1 to 256 are bytes, and the last two mark a word's ends.
        character_tokenizer: { byte_encoding: 'utf-8', start_tokens: [259], end_tokens: [260] },
        min_padding_length: 5,
      },
    },
    // Only the embedders that the user has named, for a run that starts from an archive.
    given: {
      [if vectors != null then 'tokens']: {
        vectors: vectors,
        [if pack_vectors then 'pack_vectors']: true,
      },
      [if use_elmo then 'elmo']: $.embedders.elmo,
      [if use_transformer then 'transformer']: $.embedders.transformer,
    },
    embedders: {
      [if use_vectors then 'tokens']: {
        type: 'open_vocabulary',
        embedding_dim: vectors_dim,
        vectors: vectors,
        pack_vectors: pack_vectors,
      },
      [if use_elmo then 'elmo']: elmo_options,
      [if use_transformer then 'transformer']: {
        type: 'transformer_words',
        model_name: pretrained.name,
        embedding_dim: pretrained.dim,
        tune: pretrained.tune,
        [if std.objectHas(pretrained, 'window') then 'window']: pretrained.window,
      },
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
