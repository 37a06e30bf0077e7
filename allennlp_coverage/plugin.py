"""Registers every part with AllenNLP. Name this module in `.allennlp_plugins`."""

from argparse import ArgumentParser
from typing import Any

from allennlp.commands import Subcommand

from allennlp_coverage.commands.parser import COMMANDS
from allennlp_coverage.data.document_reader import DocumentsReader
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
from allennlp_coverage.models.trained_checker import TrainedChecker
from allennlp_coverage.modules.coverage_encoder import CoverageEncoder
from allennlp_coverage.modules.elmo_embedder import CheckedElmoEmbedder
from allennlp_coverage.modules.fast_lstm import FastLstm
from allennlp_coverage.modules.open_vocabulary import (
    CharacterNgramsEmbedder,
    OpenVocabularyEmbedder,
)
from allennlp_coverage.modules.transformer_embedder import TransformerWordsEmbedder
from allennlp_coverage.predictors.rows import NliPredictor, QaPredictor
from allennlp_coverage.training.callbacks import Bfloat16, TrimMemory, WriteChecker
from allennlp_coverage.training.checkpointer import ResumableCheckpointer
from allennlp_coverage.training.continuation import InitVocabulary, InitWeights
from allennlp_coverage.training.evaluator import PerExampleEvaluator
from allennlp_coverage.training.fine_tuning import FineTuning
from allennlp_coverage.training.head import CheckerModel
from allennlp_coverage.training.regression import RegressionTrainer
from allennlp_coverage.training.schedulers import ReduceOnPlateau, SharedSlantedTriangular
from allennlp_coverage.training.watch import WatchedTrainModel


class _OurSubcommand(Subcommand):
    def add_subparser(self, parser: Any) -> ArgumentParser:
        return COMMANDS[self.name].add_to(parser, self.name)


for name in COMMANDS:
    # AllenNLP finds a subcommand's name by its class, so each needs a class of its own.
    attributes = {"requires_plugins": name not in ("init", "download")}
    subclass = type(name, (_OurSubcommand,), attributes)
    Subcommand.register(name)(subclass)

mend_libraries()
route_entry_points()
