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

from allennlp_coverage.archives.reader_defaults import set_question_order
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.files import write_whole
from allennlp_coverage.configs import PACKED, Config, as_block, differing_keys, is_ours
from allennlp_coverage.fingerprints import INPUTS, fingerprint_files
from allennlp_coverage.text.wordnet import LICENCE_FILE
from allennlp_coverage.training.continuation import copy_packed_files
from allennlp_coverage.training.preparation import prepare

logger = logging.getLogger(__name__)

_stock_create_dir = util.create_serialization_dir

# The file with the warnings of the last start.
WARNINGS = "warnings.json"
# The folder with the rows that a program has given in memory.
GIVEN_DATA = "given_data"

_LOCK = ".training.lock"
# The folder where an earlier run waits while `--force` trains a new one.
_EARLIER = "replaced_by_force"
# Either of these files shows that a run has started in the folder.
_MARKERS = (INPUTS, "meta.json")
_DRAFTS = ".*.part"
# What a start writes before it has trained anything.
_WRITTEN_AT_START = (
    INPUTS,
    "config.json",
    "meta.json",
    "out*.log",
    "log",
    "vocabulary",
    PACKED,
    LICENCE_FILE,
    _DRAFTS,
)


def read_json(path: Path) -> Any:
    """A file's content, or `None` if it is missing or a kill has cut it short."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None


class RunFolder:
    """The folder of one training, which AllenNLP calls its `serialization_dir`."""

    def __init__(self, path: Union[str, "PathLike[str]"]) -> None:
        self.path = Path(path)
        self._earlier = self.path / _EARLIER

    @property
    def has_checkpoint(self) -> bool:
        return any(self.path.glob("model_state_e*"))

    @property
    def has_started(self) -> bool:
        return any((self.path / name).exists() for name in _MARKERS)

    @property
    def has_archive(self) -> bool:
        return (self.path / "model.tar.gz").exists()

    @property
    def is_unused(self) -> bool:
        """Whether it is empty, or holds only the leftovers of a start that trained nothing."""
        patterns = _WRITTEN_AT_START if self.has_started else (_DRAFTS,)
        return all(any(map(entry.match, patterns)) for entry in self._entries())

    def clear(self) -> None:
        # The markers go last, so that after a kill the rest is still known as a run's.
        for entry in sorted(self._entries(), key=lambda entry: entry.name in _MARKERS):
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
            if self.has_archive:
                shutil.rmtree(self._earlier, ignore_errors=True)
            elif force and self._earlier.exists():  # A dry run.
                self._bring_back()
        finally:
            (self.path / _LOCK).unlink(missing_ok=True)
            held.lock.release()

    def _entries(self) -> list[Path]:
        """What belongs to the run itself."""
        others = (_LOCK, _EARLIER, GIVEN_DATA)
        return [entry for entry in self.path.glob("*") if entry.name not in others]

    def _set_aside(self) -> None:
        if self._earlier.exists() and not self.has_archive:
            # An earlier `--force` never finished. The run that it set aside is the one to keep.
            self.clear()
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
        _stock_create_dir(params, serialization_dir, recover, force)
        return
    folder, config = RunFolder(serialization_dir), params.params
    inputs = fingerprint_files({key: config[key] for key in config if key.endswith("_data_path")})
    # Another node may just have started in a shared folder.
    has_other_nodes = (config.get("distributed") or {}).get("num_nodes", 1) != 1
    is_free = folder.is_unused and not (has_other_nodes and folder.has_started)
    if force or is_free:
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


def _check_same_run(config: Config, inputs: dict[str, str], folder: RunFolder) -> None:
    """Completes the config, and refuses to recover a run whose config or data was different."""
    if not (folder.path / "config.json").exists():
        raise InputError(f"{folder.path} holds no run to recover: it has no config.json.")
    if read_json(folder.path / "metrics.json") and not folder.has_checkpoint:
        raise InputError(f"The run in {folder.path} is finished, and has no checkpoint.")
    saved_inputs = read_json(folder.path / INPUTS)
    # Every start rewrites the config in place, so a kill may have cut it short.
    saved = read_json(folder.path / "config.json")
    is_first_format = saved_inputs is None
    if saved is None:
        prepare(config, is_first_format)
    else:
        # An option that the run lacks is one that its release did not have, so it stays off.
        saved_reader = as_block(saved["dataset_reader"])
        if "question_first" not in saved_reader:
            set_question_order(config, False)
        prepare(config, is_first_format, may_rank="ranking" in saved_reader)
        prepare(saved, is_first_format=True)  # A later format is complete as it is.
        if keys := differing_keys(Params(config).as_flat_dict(), Params(saved).as_flat_dict()):
            raise InputError(
                f"The config differs from that of the run in {folder.path}, in {', '.join(keys)}. "
                "To recover it, give its own config.json. For a new run, name another folder."
            )
    if saved_inputs is not None and (changed := differing_keys(inputs, saved_inputs)):
        raise InputError(
            f"{changed[0]} has changed since the run in {folder.path} began. To recover it, bring "
            "the earlier data back. For a new run, name another folder or give --force."
        )
    logger.info("Recovering from prior training at %s.", folder.path)
