"""Registers every part with AllenNLP. Name this module in `.allennlp_plugins`."""

from allennlp_coverage.data.nli_reader import NliReader
from allennlp_coverage.data.open_vocabulary_indexer import OpenVocabularyIndexer
from allennlp_coverage.models.esim import CoverageESIM
from allennlp_coverage.modules.coverage_encoder import CoverageEncoder
from allennlp_coverage.modules.open_vocabulary_embedder import OpenVocabularyEmbedder
from allennlp_coverage.predictors.nli import NliPredictor
from allennlp_coverage.training.evaluator import PerExampleEvaluator
from allennlp_coverage.training.schedulers import ReduceOnPlateau

__all__ = [
    "CoverageESIM",
    "CoverageEncoder",
    "NliPredictor",
    "NliReader",
    "OpenVocabularyEmbedder",
    "OpenVocabularyIndexer",
    "PerExampleEvaluator",
    "ReduceOnPlateau",
]
