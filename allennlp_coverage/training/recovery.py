"""A run's folder: who may write there, and what is left of it after a mistake or a kill."""

import json
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, Union

from allennlp.common import Params
from allennlp.training import util
from filelock import FileLock, Timeout

from allennlp_coverage.archives.files import set_question_order
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.files import write_whole
from allennlp_coverage.configs import PACKED, Config, as_block, differing_keys, is_ours
from allennlp_coverage.fingerprints import INPUTS, fingerprint_files
from allennlp_coverage.text.wordnet import LICENCE_FILE
from allennlp_coverage.training.continuation import copy_packed_files
from allennlp_coverage.training.preparation import prepare

logger = logging.getLogger(__name__)

_stock = util.create_serialization_dir

# The warnings of the last start.
WARNINGS = "warnings.json"
# The rows that a program has given in memory.
GIVEN_DATA = "given_data"

_LOCK, _EARLIER = ".training.lock", "replaced_by_force"
# What a start writes before it has trained anything.
_OF_A_START = (
    INPUTS,
    "config.json",
    "meta.json",
    "out*.log",
    "log",
    "vocabulary",
    PACKED,
    LICENCE_FILE,
    ".*.part",
)


def read_json(path: Path) -> Any:
    """None if a kill has left no whole file."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None


class RunFolder:
    def __init__(self, path: Union[str, "PathLike[str]"]) -> None:
        self.path = Path(path)
        self._earlier = self.path / _EARLIER

    @property
    def has_checkpoint(self) -> bool:
        return any(self.path.glob("model_state_e*"))

    @property
    def has_started(self) -> bool:
        return any((self.path / name).exists() for name in (INPUTS, "meta.json"))

    @property
    def is_unused(self) -> bool:
        """Whether it holds no more than a start that trained nothing has left."""
        patterns = _OF_A_START if self.has_started else (".*.part",)
        return all(any(map(each.match, patterns)) for each in self._entries())

    def clear(self) -> None:
        # What marks the folder as a run's goes last, in case of a kill.
        for entry in sorted(self._entries(), key=lambda each: each.name in (INPUTS, "meta.json")):
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            else:
                entry.unlink()

    @contextmanager
    def claimed(self, force: bool) -> Iterator[None]:
        """
        Keeps other trainers out. With `force`, what the folder holds waits in a subfolder until
        the new run is complete, and comes back if that fails before its first checkpoint.
        """
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.path / _LOCK).acquire(timeout=0)
        except Timeout:
            raise InputError(f"Another training is writing to {self.path}.") from None
        try:
            for draft in self.path.glob(".*.th.*.part"):  # Of checkpoints that a kill cut short.
                draft.unlink()
            if force:
                self._set_aside()
            try:
                yield
            except BaseException:
                if force and self._earlier.exists() and not self.has_checkpoint:
                    self._bring_back()
                raise
            if (self.path / "model.tar.gz").exists():
                shutil.rmtree(self._earlier, ignore_errors=True)
            elif force and self._earlier.exists():  # A dry run.
                self._bring_back()
        finally:
            (self.path / _LOCK).unlink(missing_ok=True)
            held.lock.release()

    def _entries(self) -> list[Path]:
        return [
            each for each in self.path.glob("*") if each.name not in (_LOCK, _EARLIER, GIVEN_DATA)
        ]

    def _set_aside(self) -> None:
        if self._earlier.exists() and not (self.path / "model.tar.gz").exists():
            self.clear()  # The run that an unfinished one was to replace outranks it.
        elif not self.is_unused:
            shutil.rmtree(self._earlier, ignore_errors=True)
            self._earlier.mkdir()
            for entry in self._entries():
                entry.rename(self._earlier / entry.name)

    def _bring_back(self) -> None:
        self.clear()
        for entry in list(self._earlier.iterdir()):
            entry.rename(self.path / entry.name)
        self._earlier.rmdir()


def create_serialization_dir(
    params: Params, serialization_dir: Union[str, PathLike], recover: bool, force: bool
) -> None:
    """AllenNLP's function of this name, with repairs for a run that has a part of ours."""
    if not is_ours(params.params):
        return _stock(params, serialization_dir, recover, force)
    folder, config = RunFolder(serialization_dir), params.params
    inputs = fingerprint_files({key: config[key] for key in config if key.endswith("_data_path")})
    # Another node may just have started in a shared folder.
    is_alone = (config.get("distributed") or {}).get("num_nodes", 1) == 1
    if force or (folder.is_unused and (is_alone or not folder.has_started)):
        if recover and not force:
            logger.warning("There is nothing to recover in %s, so training starts.", folder.path)
        folder.clear()
        folder.path.mkdir(parents=True, exist_ok=True)
        write_whole(folder.path / INPUTS, json.dumps(inputs, indent=1))
        prepare(config)
    elif recover:
        _check_same_run(config, inputs, folder)
    else:
        raise InputError(
            f"{folder.path} already exists and is not empty. --recover goes on with the run in it, "
            "and --force replaces all that it holds."
        )
    copy_packed_files(config, folder.path)
    if recover and "distributed" in config:  # A single process makes its vocabulary by itself.
        shutil.rmtree(folder.path / "vocabulary", ignore_errors=True)
        util.make_vocab_from_params(params.duplicate(), folder.path)
    return None


def _check_same_run(config: Config, inputs: dict[str, str], folder: RunFolder) -> None:
    if not (folder.path / "config.json").exists():
        raise InputError(f"{folder.path} holds no run to recover: it has no config.json.")
    if read_json(folder.path / "metrics.json") and not folder.has_checkpoint:
        raise InputError(f"The run in {folder.path} is finished, and has no checkpoint.")
    before = read_json(folder.path / INPUTS)
    # Every start rewrites the config in place, so a kill may have cut it short.
    saved = read_json(folder.path / "config.json")
    if saved is not None and "question_first" not in as_block(saved["dataset_reader"]):
        set_question_order(config, False)
    may_rank = saved is None or "ranking" in as_block(saved["dataset_reader"])
    prepare(config, before is None, may_rank)
    if saved is not None:
        prepare(saved, is_first_format=True)  # A later one is complete as it is.
        now, then = Params(config).as_flat_dict(), Params(saved).as_flat_dict()
        if keys := differing_keys(now, then):
            raise InputError(
                f"The config differs from that of the run in {folder.path}, in {', '.join(keys)}. "
                "To recover it, give its own config.json. For a new run, name another folder."
            )
    if before is not None and (changed := differing_keys(inputs, before)):
        raise InputError(
            f"{changed[0]} has changed since the run in {folder.path} began. To recover it, bring "
            "the earlier data back. For a new run, name another folder or give --force."
        )
    logger.info("Recovering from prior training at %s.", folder.path)
