local esim = import '../../training_config/lib/esim.libsonnet';
local small = import 'small.libsonnet';

small('Small ESIM', 'nli', esim, ['none', 'paper', 'recommended'], seeds=[1])
