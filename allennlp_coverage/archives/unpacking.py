"""Reads and unpacks an archive that may be damaged or hostile."""

import gzip
import io
import os
import shutil
import tarfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path, PureWindowsPath
from typing import IO, Union

from allennlp.common.file_utils import cached_path

from allennlp_coverage.common.drafts import scratch_folder
from allennlp_coverage.common.errors import InputError, excerpt

MAX_MEMBERS = 10_000
MAX_UNPACKED_BYTES = 100_000_000_000
# Any archive may unpack to this size.
ANY_PACKING_BYTES = 1_000_000_000
# Beyond that it may only grow by this factor, since weights hardly compress.
MAX_PACKING = 20


class _Contents(gzip.GzipFile):
    """Reads an archive's unpacked bytes, and refuses to go past the limit for its size."""

    def __init__(self, archive: Union[str, Path]) -> None:
        super().__init__(archive)
        allowed = max(ANY_PACKING_BYTES, MAX_PACKING * os.path.getsize(archive))
        self._limit = min(allowed, MAX_UNPACKED_BYTES)

    def check_size(self, size: int) -> None:
        if size > self._limit:
            raise InputError(
                f"{self.name} unpacks to over {self._limit:,} bytes, which is the limit for it."
            )

    def read(self, size: Union[int, None] = -1) -> bytes:
        block = super().read(size)
        self.check_size(self.tell())
        return block


def members(archive: Union[str, Path]) -> Generator[tuple[str, IO[bytes]], None, None]:
    """Yields each file's name and content, and refuses the archive at its first fault."""
    with (
        as_damage(archive),
        _Contents(archive) as stream,
        tarfile.open(fileobj=stream, mode="r|") as files,
    ):
        for count, member in enumerate(files, start=1):
            if count > MAX_MEMBERS:
                raise InputError(f"{archive} holds over {MAX_MEMBERS:,} files, which is the limit.")
            _check_member(archive, member)
            stream.check_size(member.offset_data + member.size)
            if content := files.extractfile(member):
                yield os.path.normpath(member.name), content
        # gzip's checksum comes at the very end, which tarfile never reaches.
        while stream.read(io.DEFAULT_BUFFER_SIZE):
            pass


@contextmanager
def as_damage(archive: Union[str, Path]) -> Iterator[None]:
    """Turns the block's errors of reading into one that says that the archive is damaged."""
    try:
        yield
    except (gzip.BadGzipFile, EOFError, tarfile.TarError, zlib.error, ValueError) as error:
        raise InputError(
            f"{archive} is damaged, or is no model's archive ({error}). Name a run's model.tar.gz."
        ) from None


def _check_member(archive: Union[str, Path], member: tarfile.TarInfo) -> None:
    """
    Refuses all but plain files and folders within the archive's own folder.

    tarfile's `data` filter lets links through, and Python has it only from 3.10.12 and 3.11.4.
    """
    path = PureWindowsPath(member.name)  # It knows both kinds of slash, and drives.
    if path.anchor or ".." in path.parts:
        fault = "lies outside its folder"
    elif member.issparse() or not (member.isfile() or member.isdir()):
        fault = "is a link or another special file"
    else:
        return
    raise InputError(f"{archive} is not unpacked: its {excerpt(member.name)} {fault}.")


def verify(archive: Union[str, Path]) -> set[str]:
    """Checks a whole archive without writing anything. Returns the names of its files."""
    return {name for name, _ in members(archive)}


# The folders that their callers are to remove, each with the lock that keeps other runs from
# taking it for abandoned.
_handed_over: dict[Path, ExitStack] = {}


@contextmanager
def extracted(archive: Union[str, Path], cleanup: bool = True) -> Iterator[str]:
    """
    A temporary folder with the files of an archive that has passed every check.

    It replaces AllenNLP's `extracted_archive`. Without `cleanup`, the caller removes the folder.
    """
    verify(archive)
    _release_removed_folders()
    with ExitStack() as hold:
        folder = hold.enter_context(scratch_folder())
        for name, content in members(archive):
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                shutil.copyfileobj(content, file)
        yield str(folder)
        if not cleanup:
            _handed_over[folder] = hold.pop_all()


def _release_removed_folders() -> None:
    for folder in list(_handed_over):
        if not folder.exists():
            hold = _handed_over.pop(folder, None)  # Another thread may have been first.
            if hold is not None:
                hold.close()


def unpacked(archive: str) -> AbstractContextManager[str]:
    """A folder with the files of an archive, which may be a file, a URL or already a folder."""
    path = cached_path(archive)
    return nullcontext(path) if os.path.isdir(path) else extracted(path)
