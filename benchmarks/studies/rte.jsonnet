local small = import 'small.libsonnet';

small.pairs('RTE', 'data/pairs/rte_dev.tsv')
