"""The `allennlp-coverage` launcher, its subcommands, and the guards around the stock ones."""
