local small = import 'small.libsonnet';

(import 'esim.jsonnet') {
  title: 'Typed coverage for the small ESIM',
  controls: [],
  metrics: ['accuracy', 'auc'],
  variants: [
    { name: 'none', config: small.esim('none') },
    { name: 'recommended', config: small.esim('recommended'), baseline: 'none' },
    { name: 'typed', config: small.esim('typed') },
    // The same runs, against the other baseline.
    { name: 'typed again', config: small.esim('typed'), baseline: 'recommended' },
  ],
  references: [],
}
