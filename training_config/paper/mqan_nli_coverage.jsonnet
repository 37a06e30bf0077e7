// The paper's MQAN for NLI, with coverage.
// It expects MultiNLI in data/multinli_1.0/, and both vector files in data/.
local mqan = import '../lib/mqan.libsonnet';

mqan(
  task='nli',
  size='paper',
  coverage='paper',
  vectors='data/glove.840B.300d.txt',
  ngram_vectors='data/charNgram.txt',
  free_decoding=true,
)
