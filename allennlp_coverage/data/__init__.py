"""From a file to a batch, through `formats`, `rows`, `fields`, `readers` and `loaders`."""
