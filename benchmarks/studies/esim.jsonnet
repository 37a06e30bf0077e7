local small = import 'small.libsonnet';

small.nli { title: 'Small ESIM', variants: small.presets(small.esim, ['none', 'paper', 'recommended']) }
