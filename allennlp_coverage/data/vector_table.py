"""Turns a file of word vectors into a table, once, in a cached and memory-mapped array."""

import hashlib
import logging
import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Optional

import numpy
from allennlp.common import file_utils
from tqdm import tqdm

from allennlp_coverage.common.errors import InputError, excerpt, place
from allennlp_coverage.runtime.cache import cached_folder
from allennlp_coverage.tables.files import locate, read_lines
from allennlp_coverage.tables.records import RowAccount
from allennlp_coverage.text.spelling import spelling, spelling_id
from allennlp_coverage.text.vectors import VectorTable

logger = logging.getLogger(__name__)

_CACHE_FOLDER = "coverage-vectors-2"  # The number is the version of the cache's layout.

_ADVICE = "Save vectors in GloVe's text format, as UTF-8."
_MEND = "Mend or delete the line, or if the file is cut short, get it again."
# Reading stops after this many faults, plus one for each hundred rows. The file then has another
# format or width.
_ODD_ROWS = 100
# How many of the numbers before it the file's last number is compared with.
_FEWEST_COMPARED = 10
_MOST_COMPARED = 500
# What Python puts for a byte that is not UTF-8.
_UNDECODED = re.compile("[\udc80-\udcff]")
# word2vec's first line, which has the number of rows and their width.
_COUNTS = re.compile(r"(\d+)\s+(\d+)")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def read_vectors(path: str, faults: list[str]) -> Iterator[tuple[str, numpy.ndarray]]:
    """
    Yields each word of the file with its vector. The first line sets the width.

    Each sign that the file is cut or malformed adds a message to `faults`. Reading goes on, since
    some stored models were trained on what was left of such a file.

    A word whose vector is all zeros is left out, since it would not cover even itself. So is a word
    that no text can hold, because it is blank or not UTF-8.
    """
    width = promised = None
    account = RowAccount(path)
    count = 0
    latest_numbers: deque[str] = deque(maxlen=_MOST_COMPARED)
    for number, text in read_lines(path, advice=_ADVICE, errors="surrogateescape"):
        if text.isspace():
            continue
        if width is None and (counts := _COUNTS.fullmatch(text.strip())):
            promised, width = map(int, counts.groups())
            continue
        count += 1
        where = place(path, number)
        fields = _split_fields(text)
        if not width:
            width = max(len(fields) - 1, 1)
        has_blank_word = text[0] in " \t" and len(fields) == width
        if has_blank_word:
            fields.insert(0, "")
        try:
            word, vector = _parse_entry(fields, width, where)
        except InputError as error:
            faults.append(str(error))
            if len(faults) > _ODD_ROWS + count // 100:
                raise InputError(faults[0]) from None
            continue
        numbers_within_word = [field for field in fields[1:-width] if _NUMBER.fullmatch(field)]
        if len(numbers_within_word) > 1:
            faults.append(f"{where}: two rows seem to have run together. {_MEND}")
        latest_numbers.extend(fields[-width:])
        lacks_line_end = not text[-1].isspace()
        if lacks_line_end and _ends_within_a_number(latest_numbers):
            faults.append(
                f"{where}: the file seems to be cut within its last number. Get it again, or if "
                "it is whole, end it with a line break."
            )
        # word2vec's tool cuts a long word within a character, which spoils that row alone.
        if not word or _UNDECODED.search(word):
            account.add("whose word is blank or not UTF-8 text", where)
        elif vector.any():
            account.used += 1
            yield word, vector

    _refuse_if_mostly_unusable(path, account, faults)
    if promised not in (None, count):
        faults.append(
            f"{path}: the first line promises {promised:,} vectors, but {count:,} follow. Get the "
            "file again, or if it was changed on purpose, delete that line."
        )
    account.close()


def _split_fields(line: str) -> list[str]:
    """Splits at spaces and tabs alone, since a word may hold, or be, a no-break space."""
    return list(filter(None, line.rstrip("\r\n").replace("\t", " ").split(" ")))


def _refuse_if_mostly_unusable(path: str, account: RowAccount, faults: list[str]) -> None:
    if len(faults) > account.used:
        raise InputError(faults[0])
    if account.counts.total() > account.used:
        raise InputError(f"{path}: most words are blank or not UTF-8 text. {_ADVICE}")
    if not account.used:
        raise InputError(f"{path}: holds no word vectors.")


def _ends_within_a_number(numbers: Iterable[str]) -> bool:
    """Whether the last number is written shorter than all those before it, signs aside."""
    *others, last = (len(number.lstrip("-")) for number in numbers)
    return len(others) >= _FEWEST_COMPARED and last < min(others)


def _parse_entry(fields: list[str], width: int, where: str) -> tuple[str, numpy.ndarray]:
    # A few of GloVe's words have spaces in them, such as ". . .".
    words, numbers = fields[:-width], fields[-width:]
    if _UNDECODED.search(" ".join(numbers)):
        raise InputError(f"{where}: not UTF-8 text. {_ADVICE}")
    has_too_many_numbers = len(words) > 1 and _NUMBER.fullmatch(words[-1])
    if not words or has_too_many_numbers:
        raise InputError(
            f"{where}: expected a word and {width} numbers with spaces between them, but found "
            f"{len(fields)} fields: {excerpt(' '.join(fields), limit=60)}. {_MEND}"
        )
    try:
        vector = numpy.array(numbers, dtype=numpy.float32)
    except ValueError as error:
        raise InputError(
            f"{where}: expected a word and then numbers, but {error}. {_MEND}"
        ) from None
    if not numpy.isfinite(vector).all():
        raise InputError(
            f"{where}: the vector of {excerpt(words[0])} holds NaN or infinity. {_MEND}"
        )
    return " ".join(words), vector


def load_table(path: str) -> tuple[VectorTable, Optional[str]]:
    """
    The table of a GloVe-format file, and the message for its first fault, if it has any.

    The file is parsed only if it is new or has changed.
    """
    file, member = locate(path)
    stat = file.stat()
    identity = ascii((str(file.resolve()), member, stat.st_size, stat.st_mtime_ns, stat.st_ino))
    cache = Path(file_utils.CACHE_DIRECTORY, _CACHE_FOLDER)
    name = hashlib.sha256(identity.encode()).hexdigest()[:32]
    folder = cached_folder(name, partial(_convert, path), cache)
    with numpy.load(folder / "index.npz") as index:
        numbers = numpy.memmap(folder / "vectors.f32", dtype="<f4", mode="c")  # Copy on write.
        vectors = numbers.reshape(-1, int(index["width"]))
        table = VectorTable(index["ids"], index["rows"], vectors, index["fingerprint"])
        return table, str(index["fault"]) or None


def _convert(path: str, folder: Path) -> None:
    """Writes the file's vectors into the folder, with an index from spelling ids to their rows."""
    logger.info("Converting %s once, into the cache", path)
    digest = hashlib.sha256()
    # Of the entries for one spelling, the one that differs least from it wins, then the first.
    best: dict[int, tuple[int, int]] = {}
    faults: list[str] = []
    entries = tqdm(read_vectors(path, faults), desc="converting vectors")
    with open(folder / "vectors.f32", "wb") as file:
        for row, (word, vector) in enumerate(entries):
            key = spelling_id(word)
            num_differences = sum(a != b for a, b in zip_longest(word, spelling(word)))
            rank = (num_differences, row)
            best[key] = min(best.get(key, rank), rank)
            data = vector.astype("<f4").tobytes()
            file.write(data)
            digest.update(data)

    rows_by_id = sorted((key, row) for key, (_, row) in best.items())
    ids, rows = numpy.array(rows_by_id, dtype="<i8").T
    digest.update(ids.tobytes() + rows.tobytes())
    fingerprint = numpy.frombuffer(digest.digest(), numpy.uint8)
    numpy.savez(
        folder / "index.npz",
        ids=ids,
        rows=rows,
        width=len(vector),
        fingerprint=fingerprint,
        fault=faults[0] if faults else "",
    )
