"""From a variant in a study's config to the cells that are trained or loaded."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Optional, Union

from allennlp.common import params

from allennlp_coverage.archives.files import read_config, standing_alone
from allennlp_coverage.archives.pretrained import LABELS_KEY, as_archive, is_pretrained
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.notices import warn
from allennlp_coverage.configs import READER_KEYS, Config, as_block
from allennlp_coverage.fingerprints import fingerprint_files
from allennlp_coverage.study.controls import sampled
from allennlp_coverage.study.plan import SEED_KEYS, Cell, check_distinct
from allennlp_coverage.training.preparation import LENGTH_KEYS, prepared

# A variant has one of these keys, which says where its answers come from.
_MODEL_SOURCES = ("config", "grid", "archive", "pretrained")
_SOURCES = (*_MODEL_SOURCES, "predictions")
# The keys of a variant that only some sources have a use for.
_ONLY_WITH = {
    "predictor": _MODEL_SOURCES,
    "files": _MODEL_SOURCES,
    "overrides": ("archive", "pretrained"),
    "labels": ("pretrained",),
    "reader": ("predictions",),
}

# What a study needs of an archive's config.
_ARCHIVE_KEYS = (
    *READER_KEYS,
    "model",
    "data_loader",
    "validation_data_loader",
    "train_data_path",
    "validation_data_path",
    "checkpoint_revision",
)


def read_jsonnet(path: Path, overrides: str = "") -> Config:
    """The config at `path` with its `overrides`. Unlike AllenNLP, it accepts a byte-order mark."""
    text = path.read_text(encoding="utf-8-sig")
    variables = params._environment_variables()
    config = json.loads(params.evaluate_snippet(str(path), text, ext_vars=variables))
    changes = params.parse_overrides(overrides, ext_vars=variables)
    if changes:
        config = params.with_overrides(config, changes)
    return params.Params(config).params


def source_of(variant: Config) -> str:
    """The key that says where a variant's answers come from. Its other keys must suit that."""
    sources = variant.keys() & _SOURCES
    if len(sources) != 1:
        raise InputError(
            "A variant has either a `config` or a `grid`, or else `archive`, `pretrained` or "
            "`predictions`."
        )
    (source,) = sources
    for key in variant.keys() & _ONLY_WITH:
        if source not in _ONLY_WITH[key]:
            raise InputError(f"A variant with `{source}` has no use for `{key}`.")
    return source


def configs_of(variant: Config, folder: Path) -> dict[Optional[str], Config]:
    """
    The configs that a variant trains, by their cell's name, which is None outside a grid.

    A config's path is relative to `folder`, as an import is.
    """
    if "config" in variant:
        return {None: _config(variant["config"], folder)}
    grid = variant.get("grid", [])
    check_distinct((point["name"] for point in grid), "cells")
    return {point["name"]: _config(point["config"], folder) for point in grid}


def cells_of(
    variant: Config, configs: dict[Optional[str], Config], sizes: Sequence[int]
) -> list[Cell]:
    """A cell for each of a variant's `configs`, or the one cell of a model from elsewhere."""
    listed_files = _listed_files(variant)
    if "archive" in variant or "pretrained" in variant:
        return [_cell_from_elsewhere(variant, listed_files)]

    predictor = variant.get("predictor")
    cells = []
    for name, config in configs.items():
        whole = _with_length(config)
        files = fingerprint_files(whole) | listed_files
        cell = Cell(variant["name"], name, whole, files, predictor)
        for size in sizes:
            sample = _with_length(sampled(config, size))
            cell.smaller[size] = Cell(variant["name"], name, sample, files, predictor, size=size)
        cells.append(cell)
    return cells


def _listed_files(variant: Config) -> dict[str, str]:
    """The fingerprints of the further `files` that a variant lists."""
    files: dict[str, str] = {}
    for path in variant.get("files", []):
        fingerprints = fingerprint_files(path, "files")
        if not fingerprints:
            raise InputError(f"`files` names {path}, which does not exist.")
        files |= fingerprints
    return files


def _cell_from_elsewhere(variant: Config, listed_files: dict[str, str]) -> Cell:
    """The cell of a variant with `archive` or `pretrained`."""
    overrides = variant.get("overrides", {})
    if "archive" in variant:
        model = variant["archive"]
        whole = standing_alone(read_config(model, overrides))
    else:
        model = variant["pretrained"]
        if "labels" in variant:
            overrides = overrides | {LABELS_KEY: variant["labels"]}
        whole = _pretrained_config(model, overrides, variant["name"])

    config: Config = {key: whole[key] for key in _ARCHIVE_KEYS if key in whole} | {"trainer": {}}
    if overrides:
        config["overrides"] = overrides
    files = fingerprint_files({"path": model, "model": whole["model"]}) | listed_files
    return Cell(variant["name"], None, config, files, variant.get("predictor"), archive=model)


def _pretrained_config(model: str, overrides: Config, variant_name: str) -> Config:
    if not is_pretrained(model):
        raise InputError(f"{model} is neither a transformer's folder nor a name on the Hub.")
    warn(f"{variant_name} is pretrained. Check its training data before calling a set unseen.")
    with as_archive(model, overrides) as folder:
        return read_config(folder, overrides)


def _config(value: Union[str, Config], folder: Path) -> Config:
    """A config that is written in place or named by its path, without its seeds."""
    config = read_jsonnet(folder / value) if isinstance(value, str) else value
    for key in ("dataset_reader", "train_data_path", "model", "trainer"):
        if key not in config:
            raise InputError(f"The config has no `{key}`.")
    return {key: value for key, value in config.items() if key not in SEED_KEYS}


def _with_length(config: Config) -> Config:
    """
    The config with `num_epochs` in place of any other way to say how long it trains.

    So a run's key does not depend on how its length was asked for.
    """
    if not as_block(config["trainer"]).keys() & set(LENGTH_KEYS):
        return config
    ready = prepared(config)
    trainer = {key: value for key, value in config["trainer"].items() if key not in LENGTH_KEYS}
    trainer["num_epochs"] = ready["trainer"]["num_epochs"]
    return config | {"trainer": trainer, "data_loader": ready["data_loader"]}
