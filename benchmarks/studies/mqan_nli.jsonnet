local mqan = import '../../training_config/lib/mqan.libsonnet';
local small = import 'small.libsonnet';

small('Small MQAN for NLI', 'nli', mqan, ['none', 'paper'], seeds=[1])
