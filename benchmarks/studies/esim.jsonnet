local study = import '../../training_config/lib/study.libsonnet';
local small = import 'small.libsonnet';

small.nli {
  title: 'Small ESIM',
  variants: small.compared(small.esim, study.layers.esim, import '../results/esim_search.json', ['recommended', 'robust', 'debiased']),
  references: small.published('nli', 'ESIM'),
}
