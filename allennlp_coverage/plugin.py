"""Registers every part with AllenNLP. Name this module in `.allennlp_plugins`."""

from allennlp_coverage.commands.calibrate import CalibrateCommand
from allennlp_coverage.commands.check import CheckCommand
from allennlp_coverage.commands.download import DownloadCommand
from allennlp_coverage.commands.explain import ExplainCommand
from allennlp_coverage.commands.export import ExportCommand
from allennlp_coverage.commands.init import InitCommand
from allennlp_coverage.commands.pack import PackCommand
from allennlp_coverage.commands.study import StudyCommand
from allennlp_coverage.common.errors import join_allennlp
from allennlp_coverage.data.fields.character_ngrams_indexer import CharacterNgramsIndexer
from allennlp_coverage.data.fields.code_points_indexer import CodePointsIndexer
from allennlp_coverage.data.fields.open_vocabulary_indexer import OpenVocabularyIndexer
from allennlp_coverage.data.loaders.fast_loader import (
    BoundedDataLoader,
    FastBucketSampler,
    FastDataLoader,
)
from allennlp_coverage.data.readers.mqan_readers import MqanNliReader, MqanQaReader
from allennlp_coverage.data.readers.nli_reader import NliReader
from allennlp_coverage.data.readers.qa_reader import QaReader
from allennlp_coverage.mends.entry_points import route_entry_points
from allennlp_coverage.mends.libraries import mend_libraries
from allennlp_coverage.models.bidaf import CoverageBiDAF
from allennlp_coverage.models.cross_encoder import CrossEncoder
from allennlp_coverage.models.esim import CoverageESIM
from allennlp_coverage.models.mqan_nli import MqanNli
from allennlp_coverage.models.mqan_qa import MqanQa
from allennlp_coverage.models.overlap import OverlapRegression
from allennlp_coverage.modules.character_ngrams_embedder import CharacterNgramsEmbedder
from allennlp_coverage.modules.coverage_encoder import CoverageEncoder
from allennlp_coverage.modules.elmo_embedder import CheckedElmoEmbedder
from allennlp_coverage.modules.fast_lstm import FastLstm
from allennlp_coverage.modules.open_vocabulary_embedder import OpenVocabularyEmbedder
from allennlp_coverage.modules.transformer_embedder import TransformerWordsEmbedder
from allennlp_coverage.predictors.nli import NliPredictor
from allennlp_coverage.predictors.qa import QaPredictor
from allennlp_coverage.training.bfloat16 import Bfloat16
from allennlp_coverage.training.checkpointer import ResumableCheckpointer
from allennlp_coverage.training.continuation import InitVocabulary, InitWeights
from allennlp_coverage.training.evaluator import PerExampleEvaluator
from allennlp_coverage.training.regression import RegressionTrainer
from allennlp_coverage.training.schedulers import ReduceOnPlateau, SharedSlantedTriangular
from allennlp_coverage.training.trim_memory import TrimMemory
from allennlp_coverage.training.watch import WatchedTrainModel

__all__ = [
    "Bfloat16",
    "BoundedDataLoader",
    "CalibrateCommand",
    "CharacterNgramsEmbedder",
    "CharacterNgramsIndexer",
    "CheckCommand",
    "CheckedElmoEmbedder",
    "CodePointsIndexer",
    "CoverageBiDAF",
    "CoverageESIM",
    "CoverageEncoder",
    "CrossEncoder",
    "DownloadCommand",
    "ExplainCommand",
    "ExportCommand",
    "FastBucketSampler",
    "FastDataLoader",
    "FastLstm",
    "InitCommand",
    "InitVocabulary",
    "InitWeights",
    "MqanNli",
    "MqanNliReader",
    "MqanQa",
    "MqanQaReader",
    "NliPredictor",
    "NliReader",
    "OpenVocabularyEmbedder",
    "OpenVocabularyIndexer",
    "OverlapRegression",
    "PackCommand",
    "PerExampleEvaluator",
    "QaPredictor",
    "QaReader",
    "ReduceOnPlateau",
    "RegressionTrainer",
    "ResumableCheckpointer",
    "SharedSlantedTriangular",
    "StudyCommand",
    "TransformerWordsEmbedder",
    "TrimMemory",
    "WatchedTrainModel",
]

join_allennlp()
mend_libraries()
route_entry_points()
