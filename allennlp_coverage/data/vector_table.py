"""Turns a file of word vectors into a table, once, in a cached and memory-mapped array."""

import hashlib
import logging
import re
from collections.abc import Iterator
from functools import partial
from itertools import zip_longest
from pathlib import Path

import numpy
from allennlp.common import file_utils
from tqdm import tqdm

from allennlp_coverage.common.errors import InputError, excerpt, place
from allennlp_coverage.common.notices import warn
from allennlp_coverage.runtime.cache import cached_folder
from allennlp_coverage.tables.files import locate, read_lines
from allennlp_coverage.tables.records import RowAccount
from allennlp_coverage.text.spelling import spelling, spelling_id
from allennlp_coverage.text.vectors import VectorTable

# With more than these and one row in a hundred, the file has another format or width.
_ODD_ROWS = 100

_ADVICE = "Save vectors in GloVe's text format, as UTF-8."
_UNDECODED = re.compile("[\udc80-\udcff]")
_COUNTS = re.compile(r"(\d+)\s+(\d+)")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def read_vectors(path: str) -> Iterator[tuple[str, numpy.ndarray]]:
    """
    Each word with its vector. The first line sets the width. Odd rows are skipped and counted.

    A word whose vector is all zeros is left out: it would not cover even itself.
    """
    width = promised = first_error = None
    account, count = RowAccount(path), 0
    # word2vec's tool cuts a long word within a character, which spoils that row alone.
    for number, text in read_lines(path, advice=_ADVICE, errors="surrogateescape"):
        if text.isspace():
            continue
        if width is None and (counts := _COUNTS.fullmatch(text.strip())):
            promised, width = map(int, counts.groups())
            continue
        # Not `split()`: a word may hold, or be, a no-break space.
        fields = list(filter(None, text.rstrip("\r\n").replace("\t", " ").split(" ")))
        width, count = width or max(len(fields) - 1, 1), count + 1
        try:
            word, vector = _parse_entry(fields, width, place(path, number))
        except InputError as error:
            account.add(f"that are not a word and {width} numbers", place(path, number))
            first_error = first_error or error
            if account.counts.total() > _ODD_ROWS + count // 100:
                raise first_error from None
            continue
        if vector.any():
            account.used += 1
            yield word, vector

    if not account.used or account.counts.total() > account.used:
        raise first_error or InputError(f"{path}: holds no word vectors.")
    account.close()
    if promised not in (None, count):
        warn(f"{path}: the first line promises {promised:,} vectors, but {count:,} follow.")


def _parse_entry(fields: list[str], width: int, where: str) -> tuple[str, numpy.ndarray]:
    if _UNDECODED.search(" ".join(fields[:-width] or fields)):
        raise InputError(f"{where}: not UTF-8 text. {_ADVICE}")
    # A few of GloVe's words have spaces in them, such as ". . .".
    words, numbers = fields[:-width], fields[-width:]
    if not words or (len(words) > 1 and _NUMBER.fullmatch(words[-1])):
        raise InputError(
            f"{where}: expected a word and {width} numbers with spaces between them, but found "
            f"{len(fields)} fields: {excerpt(' '.join(fields), limit=60)}."
        )
    try:
        vector = numpy.array(numbers, dtype=numpy.float32)
    except ValueError as error:
        raise InputError(f"{where}: expected a word and then numbers, but {error}.") from None
    if not numpy.isfinite(vector).all():
        raise InputError(f"{where}: the vector of {excerpt(words[0])} holds NaN or infinity.")
    return " ".join(words), vector


logger = logging.getLogger(__name__)

_CACHE_FOLDER = "coverage-vectors-1"  # The number is the version of the cache's layout.


def load_table(path: str) -> VectorTable:
    """The table of a GloVe-format file, which is parsed only if it is new or has changed."""
    file, member = locate(path)
    stat = file.stat()
    identity = ascii((str(file.resolve()), member, stat.st_size, stat.st_mtime_ns, stat.st_ino))
    cache = Path(file_utils.CACHE_DIRECTORY, _CACHE_FOLDER)
    name = hashlib.sha256(identity.encode()).hexdigest()[:32]
    folder = cached_folder(name, partial(_convert, path), cache)
    with numpy.load(folder / "index.npz") as index:
        vectors = numpy.memmap(folder / "vectors.f32", "<f4", "c").reshape(-1, int(index["width"]))
        return VectorTable(index["ids"], index["rows"], vectors, index["fingerprint"])


def _convert(path: str, folder: Path) -> None:
    logger.info("Converting %s once, into the cache", path)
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
