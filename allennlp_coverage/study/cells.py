"""From a variant in a study's config to the cells that are trained or loaded, and the controls."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Optional, Union

from allennlp.common import params
from allennlp.data import DatasetReader

from allennlp_coverage.archives.files import read_config, standing_alone
from allennlp_coverage.archives.pretrained import LABELS_KEY, as_archive, is_pretrained
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.notices import warn
from allennlp_coverage.configs import READER_KEYS, Config, as_block, registered, validation_reader
from allennlp_coverage.data.readers import NliReader, RowReader
from allennlp_coverage.fingerprints import fingerprint_files
from allennlp_coverage.study.plan import SEED_KEYS, Cell, check_distinct
from allennlp_coverage.study.sets import NLI
from allennlp_coverage.training.preparation import LENGTH_KEYS, SAMPLE_KEYS, prepared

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


def _sampled(config: Config, size: int) -> Config:
    training, validation = _readers(config, RowReader, "`train_sizes`")
    # The development set stays whole.
    whole = config.get("validation_dataset_reader") or validation
    sample = training | {"sample": size}
    return config | {"dataset_reader": sample, "validation_dataset_reader": whole}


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
        raise InputError(
            f"{what} needs a reader of this package, and this config has {readers[0].get('type')}. "
            "Stock models can read through coverage_nli and coverage_qa too."
        )
    return readers


CONTROLS = {
    "hypothesis_only": Control("Hypothesis only", _hypothesis_only),
    "overlap": Control("Word overlap", _overlap),
}


SOURCES = ("config", "grid", "archive", "pretrained", "predictions")
# The keys of a variant that only some sources have a use for.
_ONLY_WITH = {
    "predictor": SOURCES[:-1],
    "files": SOURCES[:-1],
    "overrides": ("archive", "pretrained"),
    "labels": ("pretrained",),
    "reader": ("predictions",),
}

# What a study needs of an archive's config.
_OF_AN_ARCHIVE = (
    *READER_KEYS,
    "model",
    "data_loader",
    "validation_data_loader",
    "train_data_path",
    "validation_data_path",
    "checkpoint_revision",
)


def read_jsonnet(path: Path, overrides: str = "") -> Config:
    """As `Params.from_file` does, but for a byte-order mark, which that refuses."""
    text, variables = path.read_text(encoding="utf-8-sig"), params._environment_variables()
    value = json.loads(params.evaluate_snippet(str(path), text, ext_vars=variables))
    changes = params.parse_overrides(overrides, ext_vars=variables)
    return params.Params(params.with_overrides(value, changes) if changes else value).params


def configs_of(variant: Config, folder: Path) -> dict[Optional[str], Config]:
    """Those to train, by their cell's name. A path is relative to `folder`, as an import is."""
    if len(variant.keys() & SOURCES) != 1:
        raise InputError(
            "A variant has either a `config` or a `grid`, or else `archive`, `pretrained` or "
            "`predictions`."
        )
    (source,) = variant.keys() & SOURCES
    for key in variant.keys() & _ONLY_WITH:
        if source not in _ONLY_WITH[key]:
            raise InputError(f"A variant with `{source}` has no use for `{key}`.")
    if "config" in variant:
        return {None: _config(variant["config"], folder)}
    check_distinct((point["name"] for point in variant.get("grid", [])), "cells")
    return {point["name"]: _config(point["config"], folder) for point in variant.get("grid", [])}


def cells_of(
    variant: Config, configs: dict[Optional[str], Config], sizes: Sequence[int]
) -> list[Cell]:
    title, predictor = variant["name"], variant.get("predictor")
    extra: dict[str, str] = {}
    for path in variant.get("files", []):
        if not (found := fingerprint_files(path, "files")):
            raise InputError(f"`files` names {path}, which does not exist.")
        extra |= found
    place = variant.get("archive", variant.get("pretrained"))
    if place is not None:
        own, changes = _config_elsewhere(place, variant)
        part: Config = {key: own[key] for key in _OF_AN_ARCHIVE if key in own} | {"trainer": {}}
        if changes:
            part["overrides"] = changes
        files = fingerprint_files({"path": place, "model": own["model"]}) | extra
        return [Cell(title, None, part, files, predictor, place)]

    cells = []
    for name, config in configs.items():
        whole = _with_length(config)
        cell = Cell(title, name, whole, fingerprint_files(whole) | extra, predictor)
        for size in sizes:
            sample = _with_length(_sampled(config, size))
            cell.smaller[size] = Cell(title, name, sample, cell.files, predictor, size=size)
        cells.append(cell)
    return cells


def _config_elsewhere(name: str, variant: Config) -> tuple[Config, Config]:
    """With the overrides that give it."""
    changes = variant.get("overrides", {})
    if "archive" in variant:
        return standing_alone(read_config(name, changes)), changes
    if not is_pretrained(name):
        raise InputError(f"{name} is neither a transformer's folder nor a name on the Hub.")
    warn(f"{variant['name']} is pretrained. Check its training data before calling a set unseen.")
    changes = changes | ({LABELS_KEY: variant["labels"]} if "labels" in variant else {})
    with as_archive(name, changes) as folder:
        return read_config(folder, changes), changes


def _config(given: Union[str, Config], folder: Path) -> Config:
    config = read_jsonnet(folder / given) if isinstance(given, str) else given
    for key in ("dataset_reader", "train_data_path", "model", "trainer"):
        if key not in config:
            raise InputError(f"The config has no `{key}`.")
    return {key: value for key, value in config.items() if key not in SEED_KEYS}


def _with_length(config: Config) -> Config:
    """With its number of epochs, so that a run's key does not depend on how that was asked for."""
    if not as_block(config["trainer"]).keys() & set(LENGTH_KEYS):
        return config
    ready = prepared(config)
    trainer = {key: value for key, value in config["trainer"].items() if key not in LENGTH_KEYS}
    trainer["num_epochs"] = ready["trainer"]["num_epochs"]
    return config | {"trainer": trainer, "data_loader": ready["data_loader"]}
