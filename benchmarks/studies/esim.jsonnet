local study = import '../../training_config/lib/study.libsonnet';
local small = import 'small.libsonnet';

small.nli {
  title: 'Small ESIM',
  tests+: [
    { name: 'RTE', path: 'data/pairs/rte_dev.tsv' },
    {
      name: 'FEVER-Symmetric',
      path: 'data/pairs/fever_symmetric_test_v0.2.jsonl',
      // The set has no third label, so it is scored as a two-way one.
      reader: { label_map: { SUPPORTS: 'entailment', REFUTES: 'non-entailment' } },
    },
  ],
  controls: ['hypothesis_only', 'overlap'],
  metrics: ['accuracy', 'auc', 'calibrated_accuracy', 'auc_entailment'],
  variants: small.compared(small.esim, study.layers.esim, import '../results/esim_search.json', ['recommended', 'robust', 'debiased']),
  references: small.published('nli', 'ESIM'),
}
