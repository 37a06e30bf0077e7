"""The configs of a study's controls and of its learning curve, made from a variant's own."""

from collections.abc import Callable
from typing import NamedTuple

from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader

from allennlp_coverage.common.configs import Config, as_block, registered, validation_reader
from allennlp_coverage.data.readers.nli_reader import NliReader
from allennlp_coverage.data.readers.row_reader import RowReader
from allennlp_coverage.study.planning.tasks import NLI
from allennlp_coverage.training.preparation import SAMPLE_KEYS, prepared

# The options that decide which rows a reader gives, and their words.
_OF_THE_ROWS = {
    *NLI.file_options,
    *SAMPLE_KEYS,
    "max_instances",
    "max_tokens",
    "tokenizer",
    "language",
}


class Control(NamedTuple):
    name: str
    config: Callable[[Config], Config]


def sampled(config: Config, size: int) -> Config:
    training, validation = _readers(config, RowReader, "`train_sizes`")
    whole = (
        {} if config.get("validation_dataset_reader") else {"validation_dataset_reader": validation}
    )
    return config | whole | {"dataset_reader": training | {"sample": size}}


def _hypothesis_only(config: Config) -> Config:
    training, validation = _readers(config, NliReader, "A control")
    return config | {
        "dataset_reader": training | {"hypothesis_only": True},
        "validation_dataset_reader": validation | {"hypothesis_only": True},
    }


def _overlap(config: Config) -> Config:
    training, validation = (
        {"type": "coverage_nli"} | {key: each[key] for key in each if key in _OF_THE_ROWS}
        for each in _readers(prepared(config), NliReader, "A control")
    )
    if "sample_seed" not in config["dataset_reader"]:
        training.pop("sample_seed", None)
    return {
        "dataset_reader": training,
        "validation_dataset_reader": validation,
        "train_data_path": config["train_data_path"],
        "model": {"type": "coverage_overlap"},
        "data_loader": {"type": "fast", "batch_size": 256},
        "trainer": {"type": "coverage_regression"},
    }


def _readers(config: Config, kind: type, what: str) -> tuple[Config, Config]:
    readers = as_block(config["dataset_reader"]), validation_reader(config)
    if not all(issubclass(registered(DatasetReader, each), kind) for each in readers):
        raise ConfigurationError(
            f"{what} needs a reader of this package, and this config has {readers[0].get('type')}. "
            "Stock models can read through coverage_nli and coverage_qa too."
        )
    return readers


CONTROLS = {
    "hypothesis_only": Control("Hypothesis only", _hypothesis_only),
    "overlap": Control("Word overlap", _overlap),
}
