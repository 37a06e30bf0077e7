"""Registers every part with AllenNLP. Name this module in `.allennlp_plugins`."""

from allennlp_coverage.commands.calibrate import CalibrateCommand
from allennlp_coverage.commands.check import CheckCommand
from allennlp_coverage.commands.download import DownloadCommand
from allennlp_coverage.commands.explain import ExplainCommand
from allennlp_coverage.commands.export import ExportCommand
from allennlp_coverage.commands.init import InitCommand
from allennlp_coverage.commands.pack import PackCommand
from allennlp_coverage.commands.study import StudyCommand
from allennlp_coverage.data.indexers import (
    CharacterNgramsIndexer,
    CodePointsIndexer,
    OpenVocabularyIndexer,
)
from allennlp_coverage.data.loaders import BoundedDataLoader, FastBucketSampler, FastDataLoader
from allennlp_coverage.data.mqan_readers import MqanNliReader, MqanQaReader
from allennlp_coverage.data.readers import NliReader, QaReader
from allennlp_coverage.mends import mend_libraries, route_entry_points
from allennlp_coverage.models.bidaf import CoverageBiDAF
from allennlp_coverage.models.cross_encoder import CrossEncoder
from allennlp_coverage.models.esim import CoverageESIM
from allennlp_coverage.models.mqan import MqanNli, MqanQa
from allennlp_coverage.models.overlap import OverlapRegression
from allennlp_coverage.modules.coverage_encoder import CoverageEncoder
from allennlp_coverage.modules.elmo_embedder import CheckedElmoEmbedder
from allennlp_coverage.modules.fast_lstm import FastLstm
from allennlp_coverage.modules.open_vocabulary import (
    CharacterNgramsEmbedder,
    OpenVocabularyEmbedder,
)
from allennlp_coverage.modules.transformer_embedder import TransformerWordsEmbedder
from allennlp_coverage.predictors.rows import NliPredictor, QaPredictor
from allennlp_coverage.training.callbacks import Bfloat16, TrimMemory
from allennlp_coverage.training.checkpointer import ResumableCheckpointer
from allennlp_coverage.training.continuation import InitVocabulary, InitWeights
from allennlp_coverage.training.evaluator import PerExampleEvaluator
from allennlp_coverage.training.regression import RegressionTrainer
from allennlp_coverage.training.schedulers import ReduceOnPlateau, SharedSlantedTriangular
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

mend_libraries()
route_entry_points()
