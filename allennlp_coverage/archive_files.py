"""The files inside a model's archive. No member is trusted to be safe, or small."""

import gzip
import io
import os
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import IO, Union

from allennlp.common.checks import ConfigurationError

from allennlp_coverage.data.formats.errors import excerpt

MAX_MEMBERS = 10_000
MAX_UNPACKED_BYTES = 100_000_000_000
# Weights hardly pack at all, so beyond the first size an archive may only grow by this factor.
ANY_PACKING_BYTES, MAX_PACKING = 1_000_000_000, 20


class _Contents(gzip.GzipFile):
    """An archive's unpacked bytes, up to its limit."""

    def __init__(self, archive: Union[str, Path]) -> None:
        super().__init__(archive)
        allowed = max(ANY_PACKING_BYTES, MAX_PACKING * os.path.getsize(archive))
        self._limit = min(allowed, MAX_UNPACKED_BYTES)

    def check_size(self, size: int) -> None:
        if size > self._limit:
            raise ConfigurationError(
                f"{self.name} unpacks to over {self._limit:,} bytes, which is the limit for it."
            )

    def read(self, size: Union[int, None] = -1) -> bytes:
        block = super().read(size)
        self.check_size(self.tell())
        return block


def members(archive: Union[str, Path]) -> Generator[tuple[str, IO[bytes]], None, None]:
    """Each file's name and content. The end checks gzip's checksum, which tarfile never reaches."""
    with (
        as_damage(archive),
        _Contents(archive) as stream,
        tarfile.open(fileobj=stream, mode="r|") as files,
    ):
        for count, member in enumerate(files, start=1):
            if count > MAX_MEMBERS:
                raise ConfigurationError(
                    f"{archive} holds over {MAX_MEMBERS:,} files, which is the limit."
                )
            _check_member(archive, member)
            stream.check_size(member.offset_data + member.size)
            if content := files.extractfile(member):
                yield os.path.normpath(member.name), content
        while stream.read(io.DEFAULT_BUFFER_SIZE):
            pass


@contextmanager
def as_damage(archive: Union[str, Path]) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, tarfile.TarError, zlib.error, ValueError) as error:
        raise ConfigurationError(
            f"{archive} is damaged, or is no model's archive ({error}). Name a run's model.tar.gz."
        ) from None


def _check_member(archive: Union[str, Path], member: tarfile.TarInfo) -> None:
    path = PureWindowsPath(member.name)  # It knows both kinds of slash, and drives.
    if path.anchor or ".." in path.parts:
        fault = "lies outside its folder"
    elif member.issparse() or not (member.isfile() or member.isdir()):
        fault = "is a link or another special file"
    else:
        return
    raise ConfigurationError(f"{archive} is not unpacked: its {excerpt(member.name)} {fault}.")


def verify(archive: Union[str, Path]) -> set[str]:
    """Reads all of it and writes nothing. Returns the names of its files."""
    return {name for name, _ in members(archive)}


@contextmanager
def extracted(archive: Union[str, Path], cleanup: bool = True) -> Iterator[str]:
    """A temporary folder with the files of an archive that has passed every check."""
    verify(archive)
    folder = tempfile.mkdtemp()
    try:
        for name, content in members(archive):
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                shutil.copyfileobj(content, file)
        yield folder
    except BaseException:
        cleanup = True
        raise
    finally:
        if cleanup:
            shutil.rmtree(folder, ignore_errors=True)
