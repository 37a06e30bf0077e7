"""The configs that a study derives from a variant's: its controls, and its smaller samples."""

from collections.abc import Callable
from typing import NamedTuple

from allennlp.data import DatasetReader

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.configs import Config, as_block, registered, validation_reader
from allennlp_coverage.data.readers import NliReader, RowReader
from allennlp_coverage.study.sets import NLI
from allennlp_coverage.training.preparation import SAMPLE_KEYS, prepared

# The options that decide which rows a reader gives, and their words.
_ROW_OPTIONS = {
    *NLI.file_options,
    *SAMPLE_KEYS,
    "max_instances",
    "max_tokens",
    "tokenizer",
    "language",
}


class Control(NamedTuple):
    """A further variant, which shows how far a shortcut gets."""

    name: str
    # Makes its config from that of a trained variant.
    config: Callable[[Config], Config]
    # The keys that it takes over from that variant's entry in the study's config.
    inherits: tuple[str, ...] = ()


def sampled(config: Config, size: int) -> Config:
    """The config with a random sample of its training rows. Its development set stays whole."""
    training, validation = _readers(config, RowReader, "`train_sizes`")
    return config | {
        "dataset_reader": training | {"sample": size},
        "validation_dataset_reader": config.get("validation_dataset_reader") or validation,
    }


def _hypothesis_only(config: Config) -> Config:
    """The same model, which sees no premise."""
    training, validation = _readers(config, NliReader, "A control")
    return config | {
        "dataset_reader": training | {"hypothesis_only": True},
        "validation_dataset_reader": validation | {"hypothesis_only": True},
    }


def _overlap(config: Config) -> Config:
    """A regression on word overlap, which trains on the same rows."""
    readers = _readers(prepared(config), NliReader, "A control")
    training, validation = map(_plain_reader, readers)
    if "sample_seed" not in config["dataset_reader"]:  # Each run then draws by its own seed.
        training.pop("sample_seed", None)
    return {
        "dataset_reader": training,
        "validation_dataset_reader": validation,
        "train_data_path": config["train_data_path"],
        "model": {"type": "coverage_overlap"},
        "data_loader": {"type": "fast", "batch_size": 256},
        "trainer": {"type": "coverage_regression"},
    }


def _plain_reader(reader: Config) -> Config:
    """A reader of the same rows, without the options that serve one model."""
    options = {key: value for key, value in reader.items() if key in _ROW_OPTIONS}
    return {"type": "coverage_nli"} | options


def _readers(config: Config, kind: type, what: str) -> tuple[Config, Config]:
    """The training and validation readers. `what` needs them to be of this `kind`."""
    training, validation = as_block(config["dataset_reader"]), validation_reader(config)
    for reader in (training, validation):
        if not issubclass(registered(DatasetReader, reader), kind):
            raise InputError(
                f"{what} needs a reader of this package, and this config has "
                f"{training.get('type')}. Stock models can read through coverage_nli and "
                "coverage_qa too."
            )
    return training, validation


CONTROLS = {
    "hypothesis_only": Control("Hypothesis only", _hypothesis_only, ("predictor", "files")),
    # The regression is a model of ours, so it needs neither the variant's predictor nor its files.
    "overlap": Control("Word overlap", _overlap),
}
