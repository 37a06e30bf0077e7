// The models that benchmarks/threshold.py measures. The seeds are not those of esim.jsonnet.
local small = import 'small.libsonnet';

small.nli {
  title: 'Small ESIM, further seeds',
  seeds: [4, 5, 6],
  tests: [each for each in super.tests if std.member(['Glockner', 'SICK'], each.name)],
  variants: small.presets(small.esim, ['none', 'recommended']),
}
