"""Fingerprints of values and files. Stored study folders are named by their exact results."""

import glob
import hashlib
import json
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from allennlp.common.file_utils import cached_path
from allennlp.modules.token_embedders.embedding import parse_embeddings_file_uri

# AllenNLP has no record of the files that a config names, and a run's key is needed before
# anything is built. The `*_data_path` keys alone would miss word vectors, ELMo and transformers.
_PATH_KEY = re.compile(r"(paths?|files?|dir|directory|vectors|model_name)$")
# What a run writes is none of its inputs.
_OUTPUT_KEY = re.compile(r"(^|_)(cache|log|output|save|serialization)_")
# The file, in a run's folder and in its archive, that has each data file's SHA-256 by its path.
INPUTS = "inputs.json"


def key_of(value: object) -> str:
    """A short hash of any JSON value. The order of an object's keys does not count."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def fingerprint_files(config: object, key: str = "") -> dict[str, str]:
    """
    The SHA-256 of each file that a config names, by its path.

    Under a key such as `train_data_path`, a string may be a file, a folder, a pattern, an archive's
    member or a URL. Elsewhere it counts only as a file with a dot or a slash in its path, so that
    `layer: 'embeddings'` is not taken for a folder of that name.

    `key` is the key that `config` stands under, if it is only a part of one. So
    `fingerprint_files("data/", "path")` takes the string for a path.
    """
    return {
        name: _sha256(file)
        for text, is_path in _input_strings(config, key)
        for name, file in _files(text, is_path)
    }


def local_files(config: object) -> Iterator[Path]:
    """The files of `fingerprint_files` that are on this machine. None is read."""
    for text, is_path in _input_strings(config, ""):
        is_remote = "://" in text.removeprefix("file://")
        if not is_remote:
            yield from (file for _, file in _files(text, is_path))


def _input_strings(value: object, key: str) -> Iterator[tuple[str, bool]]:
    """Each string of a config that may name an input, and whether its key says it is a path."""
    if isinstance(value, str):
        if not _OUTPUT_KEY.search(key):
            yield value, bool(_PATH_KEY.search(key))
    elif isinstance(value, list):
        for item in value:
            yield from _input_strings(item, key)
    elif isinstance(value, dict):
        for name, item in value.items():
            # A multi-task config has its paths in an object.
            yield from _input_strings(item, key if key.endswith("data_path") else name)


def _files(text: str, is_path: bool) -> Iterator[tuple[str, Path]]:
    """The files that a string names, each with the name under which it is recorded."""
    if not is_path:
        # Unlike `Path.is_file`, this takes any string, however long.
        if re.search(r"[./]", text) and os.path.isfile(text):
            yield text, Path(text)
        return
    # A member of an archive is written `(archive)#member` or `archive!member`.
    container, _, _ = parse_embeddings_file_uri(text).main_file_uri.partition("!")
    if "://" in container:
        yield container, Path(cached_path(container))
        return
    for path in _paths(_expanded(text), _expanded(container)):
        files = sorted(path.rglob("*")) if path.is_dir() else [path]
        yield from ((str(file), file) for file in files if file.is_file())


def _paths(whole: str, container: str) -> list[Path]:
    """A string's own path if that exists, or else its archive's, or else a pattern's matches."""
    for name in (whole, container):
        if os.path.lexists(name):
            return [Path(name)]
    return [Path(name) for name in sorted(glob.glob(container))]


def _expanded(name: str) -> str:
    """A path with `~` written out. An empty one stays empty, and is not the working folder."""
    return str(Path(name).expanduser()) if name else ""


def _sha256(file: Path) -> str:
    stat = file.stat()
    return _digest(file.resolve(), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


@lru_cache(maxsize=4096)
def _digest(file: Path, *state: int) -> str:
    """A file's SHA-256. Its `state` is only a key of the cache, so a changed file is read again."""
    digest = hashlib.sha256()
    with file.open("rb") as stream:
        while block := stream.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
