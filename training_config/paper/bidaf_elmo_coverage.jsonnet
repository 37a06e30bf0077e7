// The paper's BiDAF with coverage. It expects SQuAD 1.1 in data/squad/, and GloVe in data/.
local bidaf = import '../lib/bidaf.libsonnet';

bidaf(size='paper', elmo=true, vectors='data/glove.6B.100d.txt', vectors_dim=100, coverage='paper')
