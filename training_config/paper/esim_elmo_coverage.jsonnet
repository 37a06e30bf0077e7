// The paper's ESIM with coverage. It expects MultiNLI in data/multinli_1.0/.
local esim = import '../lib/esim.libsonnet';

esim(size='paper', elmo=true, coverage='paper')
