local study = import '../../training_config/lib/study.libsonnet';
local small = import 'small.libsonnet';

small.qa {
  title: 'Small BiDAF',
  variants: small.compared(small.bidaf, study.layers.bidaf, import '../results/bidaf_search.json', ['recommended']),
  references: small.published('qa', 'BiDAF'),
}
