local small = import 'small.libsonnet';

small.qa { title: 'Small BiDAF', variants: small.presets(small.bidaf, ['none', 'paper', 'recommended']) }
