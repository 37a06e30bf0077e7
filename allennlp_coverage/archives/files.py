"""An archive's config, and the options that archives of different releases leave unsaid."""

import gzip
import io
import json
import os
import shutil
import tarfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from pathlib import Path, PureWindowsPath
from typing import IO, Optional, Union

from allennlp.common import Params
from allennlp.common.file_utils import cached_path
from allennlp.common.params import parse_overrides, with_overrides
from allennlp.data import DatasetReader
from allennlp.models import Model

from allennlp_coverage.common.drafts import scratch_folder
from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.common.installation import is_export
from allennlp_coverage.configs import READER_KEYS, Config, as_block, registered
from allennlp_coverage.data.readers import QaReader
from allennlp_coverage.fingerprints import local_files
from allennlp_coverage.models.cross_encoder import CrossEncoder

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
            raise InputError(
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
                raise InputError(f"{archive} holds over {MAX_MEMBERS:,} files, which is the limit.")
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
        raise InputError(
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
    raise InputError(f"{archive} is not unpacked: its {excerpt(member.name)} {fault}.")


def verify(archive: Union[str, Path]) -> set[str]:
    """Reads all of it and writes nothing. Returns the names of its files."""
    return {name for name, _ in members(archive)}


# By its folder, the hold on each extracted archive that its caller is to remove.
_handed_over: dict[Path, ExitStack] = {}


@contextmanager
def extracted(archive: Union[str, Path], cleanup: bool = True) -> Iterator[str]:
    """A temporary folder with the files of an archive that has passed every check."""
    verify(archive)
    for earlier in list(_handed_over):
        if not earlier.exists():
            _handed_over.pop(earlier, ExitStack()).close()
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


_ARCHIVED = ("config.json", "meta.json", "*.th", "model.tar.gz", "vocabulary/*")


def refuse_export(name: str) -> None:
    if is_export(name):
        raise InputError(
            f"{name} is an exported model, which only Python's `load` and `allennlp-coverage` "
            "can run, to predict, evaluate or check. Name its original."
        )


def read_config(archive: str, overrides: Union[str, Config] = "") -> Config:
    """Of an archive, or of a folder with its files."""
    refuse_export(archive)
    if (path := Path(cached_path(archive))).is_dir():
        return Params.from_file(path / "config.json", overrides).as_dict(quiet=True)
    with as_damage(path), closing(members(path)) as files:
        if not (file := next((each for name, each in files if name == "config.json"), None)):
            raise ValueError("it lacks config.json")
        config = json.load(file)
    return with_overrides(
        config, overrides if isinstance(overrides, dict) else parse_overrides(overrides)
    )


def standing_alone(config: Config) -> Config:
    """An archive's config, in which a model `from_archive` is replaced by that archive's model."""
    if (model := config["model"]).get("type") != "from_archive":
        return config
    return config | {"model": standing_alone(read_config(model["archive_file"]))["model"]}


def unpacked(archive: str) -> AbstractContextManager[str]:
    """A folder with the archive's files."""
    path = cached_path(archive)
    return nullcontext(path) if os.path.isdir(path) else extracted(path)


def input_files(
    data: object, archive: str, overrides: str, weights: Optional[str]
) -> Iterator[Path]:
    """A command's data, its archive, and all that the config names, such as word vectors."""
    folder = Path(archive).expanduser()
    yield from (each for pattern in _ARCHIVED for each in folder.glob(pattern))
    yield from local_files(
        {"data_path": [data, weights], "path": [] if folder.is_dir() else archive}
    )
    yield from local_files(read_config(archive, overrides))


def set_split_marks(config: Config, default: bool) -> None:
    """
    Training writes this option into the config, so that an archive keeps its tokens. One whose
    config lacks it was trained before the option existed, and with it off.
    """
    for key in READER_KEYS:
        if issubclass(registered(DatasetReader, config.get(key)), QaReader):
            config[key] = {"split_marks": default} | as_block(config[key])


def set_question_order(config: Config, question_first: bool) -> None:
    """As `set_split_marks`, for a cross-encoder."""
    if issubclass(registered(Model, config.get("model")), CrossEncoder):
        for key in config.keys() & READER_KEYS:
            config[key] = {"question_first": question_first} | as_block(config[key])


def allow_any_script(config: Config) -> None:
    """A cross-encoder without coverage reads no words, so it needs no language to split them."""
    model = config.get("model")
    if issubclass(registered(Model, model), CrossEncoder) and not as_block(model).get("coverage"):
        for key in config.keys() & READER_KEYS:
            if not (reader := as_block(config[key])).get("tokenizer"):
                config[key] = reader | {"language": reader.get("language") or "en"}
