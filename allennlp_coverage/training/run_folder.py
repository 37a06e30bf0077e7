"""A run's folder: what it holds, who may write there, and the run that `--force` replaces."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, Union

from allennlp.common.checks import ConfigurationError
from filelock import FileLock, Timeout

from allennlp_coverage.common.fingerprints import INPUTS
from allennlp_coverage.common.packed_files import PACKED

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
            raise ConfigurationError(f"Another training is writing to {self.path}.") from None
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
