"""From a variant in a study's config to the cells that are trained or loaded."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Optional, Union

from allennlp.common import params
from allennlp.common.checks import ConfigurationError

from allennlp_coverage.archives import read_config, standing_alone
from allennlp_coverage.common.configs import READER_KEYS, Config, as_block
from allennlp_coverage.common.fingerprints import fingerprint_files
from allennlp_coverage.common.notices import warn
from allennlp_coverage.pretrained import LABELS_KEY, as_archive, is_pretrained
from allennlp_coverage.study.planning.controls import sampled
from allennlp_coverage.study.planning.errors import check_distinct
from allennlp_coverage.study.planning.plan import SEED_KEYS, Cell
from allennlp_coverage.training.preparation import LENGTH_KEYS, prepared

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
        raise ConfigurationError(
            "A variant has either a `config` or a `grid`, or else `archive`, `pretrained` or "
            "`predictions`."
        )
    (source,) = variant.keys() & SOURCES
    for key in variant.keys() & _ONLY_WITH:
        if source not in _ONLY_WITH[key]:
            raise ConfigurationError(f"A variant with `{source}` has no use for `{key}`.")
    if "config" in variant:
        return {None: _config(variant["config"], folder)}
    check_distinct((point["name"] for point in variant.get("grid", [])), "cells")
    return {point["name"]: _config(point["config"], folder) for point in variant.get("grid", [])}


def cells_of(
    variant: Config, configs: dict[Optional[str], Config], sizes: Sequence[int]
) -> list[Cell]:
    title, predictor, extra = variant["name"], variant.get("predictor"), dict[str, str]()
    for path in variant.get("files", []):
        if not (found := fingerprint_files(path, "files")):
            raise ConfigurationError(f"`files` names {path}, which does not exist.")
        extra |= found
    if (place := variant.get("archive", variant.get("pretrained"))) is not None:
        own, changes = _config_elsewhere(place, variant)
        part: Config = {key: own[key] for key in _OF_AN_ARCHIVE if key in own}
        part |= {"trainer": {}} | ({"overrides": changes} if changes else {})
        files = fingerprint_files({"path": place, "model": own["model"]}) | extra
        return [Cell(title, None, part, files, predictor, place)]

    cells = []
    for name, config in configs.items():
        files = fingerprint_files(whole := _with_length(config)) | extra
        smaller = {
            size: Cell(
                title, name, _with_length(sampled(config, size)), files, predictor, size=size
            )
            for size in sizes
        }
        cells.append(Cell(title, name, whole, files, predictor, smaller=smaller))
    return cells


def _config_elsewhere(name: str, variant: Config) -> tuple[Config, Config]:
    """With the overrides that give it."""
    changes = variant.get("overrides", {})
    if "archive" in variant:
        return standing_alone(read_config(name, changes)), changes
    if not is_pretrained(name):
        raise ConfigurationError(f"{name} is neither a transformer's folder nor a name on the Hub.")
    warn(f"{variant['name']} is pretrained. Check its training data before calling a set unseen.")
    changes = changes | ({LABELS_KEY: variant["labels"]} if "labels" in variant else {})
    with as_archive(name, changes) as folder:
        return read_config(folder, changes), changes


def _config(given: Union[str, Config], folder: Path) -> Config:
    config = read_jsonnet(folder / given) if isinstance(given, str) else given
    for key in ("dataset_reader", "train_data_path", "model", "trainer"):
        if key not in config:
            raise ConfigurationError(f"The config has no `{key}`.")
    return {key: value for key, value in config.items() if key not in SEED_KEYS}


def _with_length(config: Config) -> Config:
    """With its number of epochs, so that a run's key does not depend on how that was asked for."""
    if not as_block(config["trainer"]).keys() & set(LENGTH_KEYS):
        return config
    ready = prepared(config)
    trainer = {key: value for key, value in config["trainer"].items() if key not in LENGTH_KEYS}
    trainer["num_epochs"] = ready["trainer"]["num_epochs"]
    return config | {"trainer": trainer, "data_loader": ready["data_loader"]}
