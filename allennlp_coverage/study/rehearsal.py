"""Finds what would make a run fail, before any run starts."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any, Optional

from allennlp.commands.train import TrainModel
from allennlp.common import Params
from allennlp.data import DatasetReader, Instance, Vocabulary
from allennlp.data.dataset_readers.dataset_reader import DatasetReaderInput
from allennlp.models import Model
from more_itertools import consume

from allennlp_coverage.archives.pretrained import load_model
from allennlp_coverage.common.drafts import scratch_folder
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.configs import Config, as_block, has_stock_trainer, validation_reader
from allennlp_coverage.data.readers import Part, RowReader
from allennlp_coverage.fingerprints import key_of
from allennlp_coverage.models.cross_encoder import CrossEncoder
from allennlp_coverage.models.pair_classifier import PairClassifier
from allennlp_coverage.rows.labels import NON_ENTAILMENT
from allennlp_coverage.study.answering import model_for
from allennlp_coverage.study.plan import Cell, Study, concerning
from allennlp_coverage.training.config_checks import check_config
from allennlp_coverage.training.continuation import copy_packed_files

_SAMPLE_SIZE = 4
# `allennlp train` takes these out before it builds anything.
_OUTER_KEYS = ("evaluation", "include_in_archive", "distributed")


class _Sample(DatasetReader):
    """Stands in for a reader whose files have been read already."""

    def __init__(self, instances: list[Instance]) -> None:
        super().__init__()
        self._instances = instances

    def _read(self, file_path: DatasetReaderInput) -> list[Instance]:
        return self._instances


class Rehearsal:
    """
    Reads a study's data, builds its models, and has each answer a few examples.

    Each file is read once for each distinct reader, however many cells share them.
    """

    def __init__(self, study: Study) -> None:
        self._study = study
        self._rows = [row for example_set in study.sets for row in example_set.rows]
        self._checked: set[str] = set()
        # By a key of the data and its options, what `_read_data` returns.
        self._data: dict[str, tuple[str, _Sample]] = {}

    def check(self, will_train: dict[Cell, bool]) -> None:
        """Rehearses these cells. Each comes with whether it is yet to be trained."""
        # AllenNLP's progress bars have no switch.
        with scratch_folder() as scratch, redirect_stderr(io.StringIO()):
            for cell, untrained in will_train.items():
                with concerning(cell.label):
                    if cell.archive:
                        archive = load_model(cell.archive, cell.config.get("overrides"))
                        self._check_rule(archive.model)
                        self._try(cell, archive.model, archive.validation_dataset_reader)
                    elif untrained:
                        self._check_training(cell, scratch)
                    self._check_sets(cell)

    def _check_rule(self, model: Model) -> None:
        """Refuses an archive that does not say if it is two-way, where a set makes that matter."""
        if not isinstance(model, PairClassifier) or model.scorer.rule.two_way is not None:
            return
        for example_set in self._study.sets:
            if NON_ENTAILMENT in example_set.golds:
                raise InputError(
                    f"Its answers to {example_set.name} depend on whether it was trained on "
                    "two-way labels, which it does not record. Give it overrides: "
                    "{'model.two_way': true}, or false."
                )

    def _is_new(self, *inputs: object) -> bool:
        """Whether a check has these inputs for the first time."""
        key = key_of(inputs)
        is_new = key not in self._checked
        self._checked.add(key)
        return is_new

    def _check_sets(self, cell: Cell) -> None:
        """Has a cell's reader make an instance of every row of the sets."""
        options = validation_reader(cell.prepared)
        if cell.predictor is not None or not self._is_new(options):
            return
        reader = _reader(options)
        if isinstance(reader, RowReader):
            row_reader = reader.for_prediction()
            for row in self._rows:
                row_reader.row_to_instance(row)
        else:
            for row in self._rows:
                reader.text_to_instance(*self._study.task.to_example(row).texts.values())

    def _check_training(self, cell: Cell, scratch: Path) -> None:
        """Builds the model and its trainer on the CPU, and has it answer a few examples."""
        config = cell.config
        if (config.get("distributed") or {}).get("num_nodes", 1) > 1:
            raise InputError("A study's run must fit on one node.")
        check_config(config)
        config = cell.prepared
        folder = tempfile.mkdtemp(dir=scratch)
        copy_packed_files(config, Path(folder))
        vocabulary, sample = self._read_data(config, scratch)
        params = Params(config).duplicate()
        for key in (*_OUTER_KEYS, "dataset_reader", "validation_dataset_reader"):
            params.params.pop(key, None)
        params["vocabulary"] = {"type": "from_files", "directory": vocabulary}
        if has_stock_trainer(config):
            params["trainer"] = config["trainer"] | {"cuda_device": -1, "use_amp": False}
        training = TrainModel.from_params(
            params.duplicate(), serialization_dir=folder, local_rank=0, dataset_reader=sample
        )
        self._try(cell, training.model, _reader(validation_reader(config)))

    def _try(self, cell: Cell, model: Model, reader: DatasetReader) -> None:
        """Has a model answer a few examples. A cross-encoder also measures every row's length."""
        dev = self._study.dev
        model_for(dev, model, reader, cell.predictor).answer(dev.rows[:_SAMPLE_SIZE])
        if isinstance(model, CrossEncoder) and isinstance(reader, RowReader):
            options = cell.prepared["model"]
            if self._is_new(options.get("model_name"), options.get("truncate"), cell.archive):
                model.count_pieces(map(reader.for_prediction().row_to_instance, self._rows))

    def _read_data(self, config: Config, scratch: Path) -> tuple[str, _Sample]:
        """Reads all of the config's data. Returns its vocabulary's folder and a few instances."""
        training, validation = config["dataset_reader"], validation_reader(config)
        sources = [
            (part, training if part == "train" else validation, config[f"{part}_data_path"])
            for part in ("train", "validation", "test")
            if config.get(f"{part}_data_path") is not None
        ]
        counted = config.get("datasets_for_vocab_creation")
        options = config.get("vocabulary", {})
        key = key_of([sources, counted, options])
        if key not in self._data:
            sample: list[Instance] = []
            instances = _instances(sources, counted, sample)
            vocabulary = Vocabulary.from_params(Params(options).duplicate(), instances=instances)
            consume(instances)  # A ready-made vocabulary reads none.
            folder = f"{scratch}/{key}"
            vocabulary.save_to_files(folder)
            self._data[key] = folder, _Sample(sample)
        return self._data[key]


def _instances(
    sources: list[tuple[str, Config, str]], counted: Optional[list[str]], sample: list[Instance]
) -> Iterator[Instance]:
    """Reads every source, yields the instances of the `counted` ones, and fills `sample`."""
    for part, options, path in sources:
        reader = _reader(options)
        source: Any = Part(path, part) if isinstance(reader, RowReader) else path
        for instance in reader.read(source):
            if len(sample) < _SAMPLE_SIZE:
                sample.append(instance)
            if counted is None or part in counted:
                yield instance


def _reader(options: object) -> DatasetReader:
    return DatasetReader.from_params(Params(as_block(options)).duplicate())
