"""Looks into an AllenNLP config, and changes it, without building anything from it."""

import os
from typing import Any, Optional

import torch
from allennlp.common import Registrable
from allennlp.common.checks import ConfigurationError, check_for_gpu
from allennlp.data import DatasetReader
from allennlp.models import Model
from more_itertools import always_iterable

from allennlp_coverage.common.errors import InputError

Config = dict[str, Any]

READER_KEYS = ("dataset_reader", "validation_dataset_reader")
# The folder within an archive that holds the files which its model needs.
PACKED = "packed"
# The config and the tokenizer of a cross-encoder, which its archive always has.
PACKED_CHECKPOINT = f"{PACKED}/cross_encoder"


def as_block(options: object) -> Config:
    """A config's value as a dict. A bare name becomes `{"type": name}`, and anything else `{}`."""
    if isinstance(options, str):
        return {"type": options}
    return options if isinstance(options, dict) else {}


def registered(base: type[Registrable], options: object) -> type:
    """The subclass of `base` that a config's block of `options` names, or else `object`."""
    name = as_block(options).get("type")
    try:
        return base.resolve_class_name(name)[0] if isinstance(name, str) else object
    except ConfigurationError:
        return object


def names_model(config: Config, kind: type) -> bool:
    """Whether the config's model is of this class, or of a subclass."""
    return issubclass(registered(Model, config.get("model")), kind)


def reader_keys(config: Config, kind: type = object) -> list[str]:
    """Those of `READER_KEYS` that the config has. With a `kind`, only readers of that class."""
    return [
        key
        for key in READER_KEYS
        if key in config and issubclass(registered(DatasetReader, config[key]), kind)
    ]


def set_reader_defaults(config: Config, options: Config, kind: type = object) -> None:
    """Gives the readers of this `kind` each of the `options` that they do not state themselves."""
    for key in reader_keys(config, kind):
        config[key] = options | as_block(config[key])


def validation_reader(config: Config) -> Config:
    """The block of the reader that scores the model, which by default is the training reader."""
    return as_block(config.get("validation_dataset_reader") or config.get("dataset_reader"))


def embedders_of(model: Config) -> dict[str, Config]:
    """The blocks of a model's token embedders, by name."""
    blocks = as_block(as_block(model.get("text_field_embedder")).get("token_embedders"))
    return {name: as_block(block) for name, block in blocks.items()}


def set_num_outputs(feedforward: Config, count: int) -> None:
    """
    Gives the config of a `feedforward` a last layer with `count` outputs.

    Its `hidden_dims` is either one width, or a list of each layer's.
    """
    widths = feedforward.get("hidden_dims")
    feedforward["hidden_dims"] = [*widths[:-1], count] if isinstance(widths, list) else count


def differing_keys(one: Config, other: Config) -> list[str]:
    """The keys at which two flat configs differ. A missing key differs from one that is null."""
    missing = object()
    return sorted(key for key in one | other if one.get(key, missing) != other.get(key, missing))


def data_paths(config: Config) -> list[str]:
    """The training and the development files."""
    keys = ("train_data_path", "validation_data_path")
    return [str(path) for key in keys for path in always_iterable(config.get(key))]


def has_stock_trainer(config: Config) -> bool:
    """Whether the config trains by AllenNLP's own gradient descent."""
    return as_block(config.get("trainer")).get("type", "gradient_descent") == "gradient_descent"


def is_resumable(config: Config) -> bool:
    """Whether the config has our checkpointer, with which a killed run can go on."""
    trainer = as_block(config.get("trainer"))
    return as_block(trainer.get("checkpointer")).get("type") == "resumable"


def is_ours(config: Config) -> bool:
    """Whether the config names a model, a reader or a checkpointer of this package."""
    model = registered(Model, config.get("model"))
    readers = [registered(DatasetReader, config.get(key)) for key in READER_KEYS]
    return is_resumable(config) or any(map(is_our_class, [model, *readers]))


def is_our_class(kind: type) -> bool:
    """Whether a class is this package's, or inherits from one that is."""
    return any(base.__module__.startswith("allennlp_coverage.") for base in kind.__mro__)


def within_archive(path: str, folder: Optional[str]) -> str:
    """
    Where a packed file lies in the unpacked archive. Any other path is returned as it is.

    `folder` is that archive, which AllenNLP gives to a module as its `serialization_dir`.
    """
    if folder and _is_packed_path(path):
        unpacked_path = os.path.join(folder, path)
        if os.path.exists(unpacked_path):
            return unpacked_path
    return path


def is_packed(model: Config) -> bool:
    """Whether a model or one of its embedders names a file within its archive."""
    blocks = (model, *embedders_of(model).values())
    return any(_is_packed_path(value) for block in blocks for value in block.values())


def _is_packed_path(value: object) -> bool:
    return isinstance(value, str) and value.startswith(f"{PACKED}/")


def check_device(device: int, advice: str = "leave out --cuda-device") -> None:
    """Refuses a GPU that the machine lacks. `advice` says how to choose the CPU instead."""
    try:
        check_for_gpu(device)
    except ConfigurationError:  # Its advice is for a trainer.
        raise InputError(
            f"There is no GPU number {device}; this machine has {torch.cuda.device_count()}. "
            f"For the CPU, {advice}."
        ) from None
