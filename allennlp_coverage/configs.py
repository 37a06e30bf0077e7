"""Questions about an AllenNLP config that need nothing to be built from it."""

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


def as_block(options: object) -> Config:
    """A bare name stands for a block with that `type`."""
    if isinstance(options, str):
        return {"type": options}
    return options if isinstance(options, dict) else {}


def registered(base: type[Registrable], options: object) -> type:
    """The class that a config's block names, or `object` if there is none."""
    name = as_block(options).get("type")
    try:
        return base.resolve_class_name(name)[0] if isinstance(name, str) else object
    except ConfigurationError:
        return object


def validation_reader(config: Config) -> Config:
    return as_block(config.get("validation_dataset_reader") or config.get("dataset_reader"))


def embedders_of(model: Config) -> dict[str, Config]:
    """The blocks of a model's token embedders, by name."""
    blocks = as_block(as_block(model.get("text_field_embedder")).get("token_embedders"))
    return {name: as_block(block) for name, block in blocks.items()}


def set_num_outputs(feedforward: Config, count: int) -> None:
    """`hidden_dims` is one width, or a list with one for each layer."""
    widths = feedforward.get("hidden_dims")
    feedforward["hidden_dims"] = [*widths[:-1], count] if isinstance(widths, list) else count


def differing_keys(one: Config, other: Config) -> list[str]:
    """Of two flat configs. A key that is missing differs from one that is null."""
    return sorted(key for key in one | other if one.get(key, ...) != other.get(key, ...))


def data_paths(config: Config) -> list[str]:
    parts = (config.get(f"{part}_data_path") for part in ("train", "validation"))
    return [str(path) for paths in parts for path in always_iterable(paths)]


def has_stock_trainer(config: Config) -> bool:
    return as_block(config.get("trainer")).get("type", "gradient_descent") == "gradient_descent"


def is_resumable(config: Config) -> bool:
    return as_block(as_block(config.get("trainer")).get("checkpointer")).get("type") == "resumable"


def is_ours(config: Config) -> bool:
    """Whether the config names a model, a reader or a checkpointer of this package."""
    parts = (
        registered(Model, config.get("model")),
        *(registered(DatasetReader, config.get(key)) for key in READER_KEYS),
    )
    modules = (base.__module__ for part in parts for base in part.__mro__)
    return is_resumable(config) or any(each.startswith("allennlp_coverage.") for each in modules)


PACKED = "packed"
# The config and the tokenizer of a cross-encoder, which its archive always has.
PACKED_CHECKPOINT = f"{PACKED}/cross_encoder"


def within_archive(path: str, folder: Optional[str]) -> str:
    """`folder` is the `serialization_dir` that AllenNLP gives a module: the unpacked archive."""
    is_there = folder and _names_one(path) and os.path.exists(os.path.join(folder, path))
    return os.path.join(str(folder), path) if is_there else path


def is_packed(model: Config) -> bool:
    blocks = (model, *embedders_of(model).values())
    return any(_names_one(value) for each in blocks for value in each.values())


def _names_one(value: object) -> bool:
    return isinstance(value, str) and value.startswith(f"{PACKED}/")


def check_device(device: int, advice: str = "leave out --cuda-device") -> None:
    try:
        check_for_gpu(device)
    except ConfigurationError:  # Its advice is for a trainer.
        raise InputError(
            f"There is no GPU number {device}; this machine has {torch.cuda.device_count()}. "
            f"For the CPU, {advice}."
        ) from None
