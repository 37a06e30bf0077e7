"""Fingerprints of values and files. Stored study folders are named by their exact results."""

import glob
import hashlib
import json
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
# In a run's folder and its archive: the SHA-256 of each data file, by its path.
INPUTS = "inputs.json"


def key_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def fingerprint_files(config: object, key: str = "") -> dict[str, str]:
    """
    The SHA-256 of each file that a config names, by its path.

    Under a key such as `train_data_path`, a string may be a file, a folder, a pattern, an archive's
    member or a URL. Elsewhere it counts only as a file with a dot or a slash in its path, so that
    `layer: 'embeddings'` is not taken for a folder of that name.
    """
    return {
        name: _sha256(file)
        for place, text in _strings(config, key)
        if not _OUTPUT_KEY.search(place)
        for name, file in _files(text, is_path=bool(_PATH_KEY.search(place)))
    }


def local_files(config: object) -> Iterator[Path]:
    """The files of `fingerprint_files` that are on this machine. None is read."""
    for place, text in _strings(config, ""):
        if "://" not in text.removeprefix("file://") and not _OUTPUT_KEY.search(place):
            yield from (file for _, file in _files(text, is_path=bool(_PATH_KEY.search(place))))


def _strings(value: object, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item, key)
    elif isinstance(value, dict):
        for name, item in value.items():
            # A multi-task config has its paths in an object.
            yield from _strings(item, key if key.endswith("data_path") else name)


def _files(text: str, is_path: bool) -> Iterator[tuple[str, Path]]:
    if not is_path:
        if re.search(r"[./]", text) and glob.glob(glob.escape(text)) and Path(text).is_file():
            yield text, Path(text)
        return
    outer = parse_embeddings_file_uri(text).main_file_uri.partition("!")[0]
    if "://" in outer:
        yield outer, Path(cached_path(outer))
        return
    whole, outer = (str(Path(each).expanduser()) if each else "" for each in (text, outer))
    names = glob.glob(glob.escape(whole)) or glob.glob(glob.escape(outer)) or glob.glob(outer)
    for path in map(Path, sorted(names)):
        files = sorted(path.rglob("*")) if path.is_dir() else [path]
        yield from ((str(file), file) for file in files if file.is_file())


def _sha256(file: Path) -> str:
    stat = file.stat()
    return _digest(file.resolve(), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


@lru_cache(maxsize=4096)
def _digest(file: Path, *state: int) -> str:
    digest = hashlib.sha256()
    with file.open("rb") as stream:
        while block := stream.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
