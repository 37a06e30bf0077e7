"""Word vectors in GloVe's text format, or word2vec's, which adds a line of counts."""

import re
from collections.abc import Iterator

import numpy

from allennlp_coverage.data.errors import InputError, excerpt, place
from allennlp_coverage.data.files import read_lines

_COUNTS = re.compile(r"(\d+)\s+(\d+)")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def read_vectors(path: str) -> Iterator[tuple[str, numpy.ndarray]]:
    """
    Each word with its vector. The first line sets the width.

    A word whose vector is all zeros is left out: it would not cover even itself.
    """
    width = promised = None
    count = zeros = 0
    for number, text in read_lines(path):
        if text.isspace():
            continue
        if width is None and (counts := _COUNTS.fullmatch(text.strip())):
            promised, width = map(int, counts.groups())
            continue
        # Not `split()`: a word may hold, or be, a no-break space.
        fields = list(filter(None, text.rstrip("\n").replace("\t", " ").split(" ")))
        width = width or max(len(fields) - 1, 1)
        word, vector = _parse_entry(fields, width, place(path, number))
        count += 1
        if vector.any():
            yield word, vector
        else:
            zeros += 1

    if count == zeros:
        raise InputError(f"{path}: holds no word vectors.")
    if promised is not None and promised != count:
        raise InputError(f"{path}: the first line promises {promised} vectors, but {count} follow.")


def _parse_entry(fields: list[str], width: int, where: str) -> tuple[str, numpy.ndarray]:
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
