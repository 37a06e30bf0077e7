local bidaf = import '../../training_config/lib/bidaf.libsonnet';
local small = import 'small.libsonnet';

small('Small BiDAF', 'qa', bidaf, ['none', 'paper', 'recommended'], seeds=[1])
