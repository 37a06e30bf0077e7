"""Training from a program: the same config functions and trainer, on files or rows in memory."""

import itertools
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Optional

import _jsonnet
import numpy
from allennlp.common import Params
from allennlp.common.params import with_overrides

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.files import whole_file
from allennlp_coverage.common.installation import PLUGIN, config_folder
from allennlp_coverage.common.notices import quiet
from allennlp_coverage.configs import Config
from allennlp_coverage.fingerprints import fingerprint_files
from allennlp_coverage.tables.given_rows import Data, paths_of, write_rows
from allennlp_coverage.training.fine_tuning import print_comparison
from allennlp_coverage.training.progress import progress_bar
from allennlp_coverage.training.recovery import GIVEN_DATA, WARNINGS, read_json
from allennlp_coverage.training.start import train_model

FUNCTIONS = (
    "esim",
    "bidaf",
    "mqan",
    "cross_encoder",
    "checker",
    "trained_checker",
    "fine_tuned_checker",
)


def train_in_folder(
    data: Mapping[str, Optional[Data]],
    folder: Path,
    function: str,
    arguments: Config,
    overrides: Config,
    force: bool,
    recover: bool,
) -> None:
    """
    Trains the config that a config `function` makes of the `arguments` and the `data`.

    `data` has `train` and `dev`. Rows in memory are written into the folder, so that the run can
    be recovered. The other parameters are those of the package's `train`.
    """
    data_folder = folder.absolute() / GIVEN_DATA
    earlier_files = set(data_folder.glob("*"))
    # Mistakes in the arguments show before any row is written.
    call_function(function, {"train": "train.jsonl"} | arguments)
    try:
        paths = {name: _paths(name, rows, data_folder) for name, rows in data.items()}
        params = Params(with_overrides(call_function(function, arguments | paths), overrides))
        with progress_bar(), quiet():
            train_model(params, folder, recover=recover, force=force, include_package=[PLUGIN])
    except BaseException:
        new_files = set(data_folder.glob("*")) - earlier_files
        _remove_unused(new_files, read_json(folder / "config.json"))
        raise
    _remove_unused(earlier_files, paths)
    print_comparison(folder)
    for text in read_json(folder / WARNINGS) or []:
        print(f"warning: {text}", file=sys.stderr)


def call_function(function: str, arguments: Config) -> Config:
    """The config that one of the functions in `training_config/lib` returns."""
    name = function.lower().replace("-", "_")
    if name not in FUNCTIONS:
        raise InputError(f"model must be one of {', '.join(FUNCTIONS)}, not {function!r}.")
    codes = {key: json.dumps(value, default=_as_json) for key, value in arguments.items()}
    try:
        source = config_folder() / "lib" / f"{name}.libsonnet"
        return json.loads(_jsonnet.evaluate_file(str(source), tla_codes=codes))
    except RuntimeError as error:
        cause = str(error).splitlines()[0].removeprefix("RUNTIME ERROR: ")
        raise InputError(f"{name}: {cause}") from None


def unused_folder(function: str) -> Path:
    """The first free name such as `runs/esim-1`."""
    folders = (Path("runs", f"{function}-{number}") for number in itertools.count(1))
    return next(folder for folder in folders if not folder.exists())


def _paths(name: str, data: Optional[Data], data_folder: Path) -> object:
    """
    The path or paths of the data, for a config. Rows in memory are first written to a file.

    That file is named by its content, so it never replaces one that another run needs.
    """
    if data is None:
        return None
    if paths := paths_of(data):
        return paths[0] if len(paths) == 1 else paths
    with tempfile.NamedTemporaryFile() as draft:
        write_rows(data, draft)
        draft.seek(0)  # This also flushes it.
        digest = fingerprint_files(draft.name, "path")[draft.name]
        data_folder.mkdir(parents=True, exist_ok=True)
        path = data_folder / f"{name}-{digest[:12]}.jsonl"
        with whole_file(path) as file:
            shutil.copyfileobj(draft, file)
    return str(path)


def _remove_unused(files: set[Path], config: object) -> None:
    """Removes those of the files that the config does not name."""
    for file in files:
        if file.name not in json.dumps(config):
            file.unlink()


def _as_json(value: object) -> object:
    if isinstance(value, (numpy.ndarray, numpy.generic)):
        return value.tolist()
    return os.fspath(value)  # type: ignore[call-overload]
