"""Turns a file of word vectors into a table, once, in a cached and memory-mapped array."""

import hashlib
import logging
import tempfile
from itertools import zip_longest
from pathlib import Path

import numpy
from allennlp.common import file_utils
from filelock import FileLock
from tqdm import tqdm

from allennlp_coverage.data.formats.files import locate
from allennlp_coverage.data.formats.vector_file import read_vectors
from allennlp_coverage.data.text.spelling import spelling, spelling_id
from allennlp_coverage.data.text.word_vectors import VectorTable

logger = logging.getLogger(__name__)

_CACHE_FOLDER = "coverage-vectors-1"  # The number is the version of the cache's layout.


def load_table(path: str) -> VectorTable:
    """The table of a GloVe-format file, which is parsed only if it is new or has changed."""
    file, member = locate(path)
    stat = file.stat()
    identity = ascii((str(file.resolve()), member, stat.st_size, stat.st_mtime_ns, stat.st_ino))
    cache = Path(file_utils.CACHE_DIRECTORY, _CACHE_FOLDER)
    folder = cache / hashlib.sha256(identity.encode()).hexdigest()[:32]

    if not folder.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                logger.info("Converting %s once, into %s", path, folder)
                # The rename makes the folder appear whole or not at all.
                with tempfile.TemporaryDirectory(dir=cache) as scratch:
                    unfinished = Path(scratch, "table")
                    _convert(path, unfinished)
                    unfinished.rename(folder)

    with numpy.load(folder / "index.npz") as index:
        vectors = numpy.memmap(folder / "vectors.f32", "<f4", "c").reshape(-1, int(index["width"]))
        return VectorTable(index["ids"], index["rows"], vectors, index["fingerprint"])


def _convert(path: str, folder: Path) -> None:
    folder.mkdir()
    digest = hashlib.sha256()
    # Of the entries for one spelling, the one that differs least from it wins, then the first.
    best: dict[int, tuple[int, int]] = {}
    with open(folder / "vectors.f32", "wb") as file:
        for row, (word, vector) in enumerate(tqdm(read_vectors(path), desc="converting vectors")):
            key = spelling_id(word)
            rank = (sum(a != b for a, b in zip_longest(word, spelling(word))), row)
            best[key] = min(best.get(key, rank), rank)
            data = vector.astype("<f4").tobytes()
            file.write(data)
            digest.update(data)

    ids, rows = numpy.array(sorted((key, row) for key, (_, row) in best.items()), dtype="<i8").T
    digest.update(ids.tobytes() + rows.tobytes())
    fingerprint = numpy.frombuffer(digest.digest(), numpy.uint8)
    numpy.savez(
        folder / "index.npz", ids=ids, rows=rows, width=len(vector), fingerprint=fingerprint
    )
