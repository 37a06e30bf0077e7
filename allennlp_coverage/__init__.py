"""Coverage features for AllenNLP. Importing `allennlp_coverage.plugin` registers every part."""

__version__ = "0.1.0"
