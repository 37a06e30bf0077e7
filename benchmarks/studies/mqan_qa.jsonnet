local mqan = import '../../training_config/lib/mqan.libsonnet';
local small = import 'small.libsonnet';

local model(coverage, vectors, train, dev) = mqan('qa', coverage=coverage, vectors=vectors, train=train, dev=dev);

small('Small MQAN for question answering', 'qa', model, ['none', 'paper'], seeds=[1]) {
  metrics: ['em', 'raw_em', 'f1'],
  variants+: [{ name: 'untrained', config: $.config('none') { trainer: { type: 'no_op' } }, baseline: null }],
}
