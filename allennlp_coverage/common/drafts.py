"""
Hidden files and folders for unfinished work.

A process holds a lock on each of its drafts, which the system lifts however the process ends. So
the next run can tell a draft that a kill has left from one that is still being written.
"""

import os
import platform
import re
import secrets
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl

_DRAFT = re.compile(r"\.(?P<name>.*)\.[0-9a-f]{16}\.part", re.DOTALL)
# A draft's name has at most this many characters of its target's, so that it cannot be too long.
_NAME_LENGTH = 50
# Some shared disks keep each machine's locks apart, so the draft of another target may look
# abandoned and be at work. It is left alone until it is this many seconds old.
_PATIENCE = 24 * 3600


def draft_file(target: Path) -> AbstractContextManager[Path]:
    """An empty file beside `target`. It is removed after the block, unless it was renamed."""
    return _draft(target, lambda path: path.touch(exist_ok=False))


def draft_folder(target: Path) -> AbstractContextManager[Path]:
    """An empty folder beside `target`, which is removed after the block."""
    return _draft(target, lambda path: path.mkdir(mode=0o700))


def scratch_folder() -> AbstractContextManager[Path]:
    """An empty folder among the system's temporary files, which is removed after the block."""
    return draft_folder(Path(tempfile.gettempdir(), f"allennlp-coverage-{platform.node()}"))


@contextmanager
def whole_folder(target: Path) -> Iterator[Path]:
    """A folder to fill, which replaces `target` only if the block ends without an error."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with draft_folder(target) as draft:
        unfinished = draft / "new"
        unfinished.mkdir()
        yield unfinished
        if target.exists():
            shutil.copymode(target, unfinished)
            target.rename(draft / "old")
        unfinished.rename(target)


def remove_abandoned(target: Path) -> None:
    """Removes the drafts that killed processes have left beside `target`."""
    try:
        names = os.listdir(target.parent)
    except OSError:
        return
    for name in names:
        match = _DRAFT.fullmatch(name)
        if match is None:
            continue
        path = target.parent / name
        is_for_target = match["name"] == target.name[:_NAME_LENGTH]
        with suppress(OSError):  # It is in use, already gone, or another user's.
            is_old = time.time() - path.lstat().st_mtime > _PATIENCE
            if is_for_target or is_old:
                _remove_unless_held(path)


@contextmanager
def _draft(target: Path, create: Callable[[Path], None]) -> Iterator[Path]:
    remove_abandoned(target)
    while True:
        # Not `tempfile`, whose files are private whatever the umask.
        path = target.with_name(f".{target.name[:_NAME_LENGTH]}.{secrets.token_hex(8)}.part")
        try:
            create(path)
        except OSError as error:
            error.filename = str(target)
            raise
        with _held(path):
            # Before it was held, another process may have taken it for abandoned.
            if path.exists():
                try:
                    yield path
                finally:
                    _remove(path)
                return


@contextmanager
def _held(path: Path) -> Iterator[None]:
    """Holds a lock on a draft. On a system without locks, no draft ever counts as abandoned."""
    handle = None
    if sys.platform != "win32":
        with suppress(OSError):
            handle = os.open(path, os.O_RDONLY)
            fcntl.flock(handle, fcntl.LOCK_SH)
    try:
        yield
    finally:
        if handle is not None:
            os.close(handle)


def _remove_unless_held(path: Path) -> None:
    if sys.platform == "win32":
        return
    # NFS gives this lock only to a file that is open for writing.
    mode = os.O_RDONLY if path.is_dir() else os.O_WRONLY
    handle = os.open(path, mode | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        _remove(path)
    finally:
        os.close(handle)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
