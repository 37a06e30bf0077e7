"""`allennlp train` with its checks, its lock and its closing warnings."""

import inspect
import json
import os
from collections.abc import Iterable, Mapping
from functools import wraps
from pathlib import Path
from typing import Any, Optional
from unittest import mock

from allennlp.commands import train
from allennlp.common import Params
from allennlp.data import DataLoader
from allennlp.models import Model
from allennlp.training import util

from allennlp_coverage.common import notices
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.files import write_whole
from allennlp_coverage.configs import check_device, is_ours
from allennlp_coverage.data.readers import Part
from allennlp_coverage.fingerprints import local_files
from allennlp_coverage.training.config_checks import check_config, own_paths
from allennlp_coverage.training.fine_tuning import print_comparison
from allennlp_coverage.training.recovery import (
    GIVEN_DATA,
    WARNINGS,
    RunFolder,
    create_serialization_dir,
)

_stock_train = train.train_model
_stock_from_file = train.train_model_from_file
_stock_loaders = util.data_loaders_from_params


@wraps(_stock_train)
def train_model(*args: Any, **kwargs: Any) -> Optional[Model]:
    """AllenNLP's function of this name. A run of ours is checked first, and locks its folder."""
    arguments = inspect.signature(_stock_train).bind(*args, **kwargs).arguments
    params: Params = arguments["params"]
    # Where the nodes of a run share its folder, the first looks after it.
    if not is_ours(params.params) or arguments.get("node_rank"):
        return _train(arguments)
    folder, force = RunFolder(arguments["serialization_dir"]), arguments.get("force", False)
    if force and arguments.get("recover"):
        raise InputError("Give --force or --recover, not both.")
    check_config(params.params)
    device = params.params.get("trainer", {}).get("cuda_device")
    check_device(-1 if device is None else device, "set trainer.cuda_device to -1")
    if force or folder.is_unused:
        _refuse_inputs_in(folder.path, local_files(params.params))

    with notices.repeated(), folder.claimed(force):
        model = _train(arguments)
        print_comparison(folder.path)
        warnings = notices.so_far()
        if warnings and not arguments.get("dry_run"):
            write_whole(folder.path / WARNINGS, json.dumps(warnings, indent=1))
    return model


@wraps(_stock_from_file)
def train_model_from_file(*args: Any, **kwargs: Any) -> Optional[Model]:
    """AllenNLP's function of this name, except that `force` may not delete the config's file."""
    arguments = inspect.signature(_stock_from_file).bind(*args, **kwargs).arguments
    config, folder = Path(arguments["parameter_filename"]), Path(arguments["serialization_dir"])
    # A run's own config.json is written anew.
    is_runs_own = (
        RunFolder(folder).has_started and config.resolve() == folder.resolve() / "config.json"
    )
    if arguments.get("force") and not is_runs_own:
        _refuse_inputs_in(folder, [config])
    return _stock_from_file(**arguments)


def _train(arguments: Mapping[str, Any]) -> Optional[Model]:
    """Runs the stock training, with two of its helpers replaced by ours for this call alone."""
    with mock.patch.multiple(
        util,
        create_serialization_dir=create_serialization_dir,
        data_loaders_from_params=_loaders_by_purpose,
    ):
        return _stock_train(**arguments)


def _loaders_by_purpose(params: Params, *args: Any, **kwargs: Any) -> dict[str, DataLoader]:
    """
    Makes AllenNLP's loaders, and tells our readers what each file is read for.

    `distributed` and a dry run use these loaders to make the vocabulary beforehand.
    """
    config = params.params
    for key in [key for key in config if key.endswith("_data_path") and config[key] is None]:
        del config[key]
    for purpose, paths in own_paths(config).items():
        config[f"{purpose}_data_path"] = Part(paths, purpose)
    return _stock_loaders(params, *args, **kwargs)


def _refuse_inputs_in(folder: Path, inputs: Iterable[Path]) -> None:
    """Refuses a new run whose folder holds a file that it reads, or a link to one."""
    for path in inputs:
        if path.resolve().parent == folder.resolve() / GIVEN_DATA:  # That folder is never cleared.
            continue
        target, link = path.resolve(), Path(os.path.realpath(path.parent), path.name)
        if target.is_relative_to(folder.resolve()) or link.is_relative_to(folder.resolve()):
            raise InputError(
                f"A new run in {folder} would delete {path}, which it reads. Name another folder."
            )
