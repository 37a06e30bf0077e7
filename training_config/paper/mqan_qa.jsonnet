// The paper's MQAN for question answering, without coverage.
// It expects SQuAD 1.1 in data/squad/, and both vector files in data/.
local mqan = import '../lib/mqan.libsonnet';

mqan(
  task='qa',
  size='paper',
  coverage='none',
  vectors='data/glove.840B.300d.txt',
  ngram_vectors='data/charNgram.txt',
)
