"""Which rows go through a network together, and the windows of a text that is too long."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Optional

import numpy

# The rows that are read before any is answered. Among more, each finds others of its length.
ROWS_AT_ONCE = 1024
# Values of `likeness` at which no row is padded.
EQUAL_LENGTHS, ONE_ROW = 1 - 1e-9, 1.0
# Attention compares each word of one text with each of the other. The bound on such pairs is this
# many times that on tokens: for 32,000 tokens, one row of two texts of 2,000.
PAIRS_PER_TOKEN = 125


def batches(
    rows: Iterable[tuple[int, tuple[int, int]]],
    budget: int,
    most_rows: Optional[int] = None,
    likeness: float = 0.0,
) -> Iterator[list[int]]:
    """
    Takes each row's number with the lengths of its longest text and of its next, and cuts them
    into runs. A run has at most `budget` tokens with its padding, or one row. Each of its rows is
    longer than `likeness` times the longest before it.
    """
    batch: list[int] = []
    longest = other = 0
    for number, (first, second) in rows:
        is_unlike = likeness > 0 and first <= likeness * longest
        longest, other = max(longest, first), max(other, second)
        padded = (len(batch) + 1) * longest * max(1, other / PAIRS_PER_TOKEN)
        if batch and (len(batch) == most_rows or padded > budget or is_unlike):
            yield batch
            batch, longest, other = [], first, second
        batch.append(number)
    if batch:
        yield batch


def passes(lengths: Sequence[int], budget: int, likeness: float) -> Iterator[list[int]]:
    """The `batches` of rows of one text each, with the longest first."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    return batches(((row, (lengths[row], 0)) for row in order), budget, likeness=likeness)


def padded_array(rows: Sequence[Sequence[Any]], value: Any = 0) -> numpy.ndarray:
    """`value` has the shape of a row's entries."""
    longest = max(map(len, rows))
    return numpy.array([[*row, *[value] * (longest - len(row))] for row in rows], numpy.int64)


class Window(NamedTuple):
    # What the model reads, and the part of that whose outputs are used.
    read: range
    kept: range


def windows(length: int, size: int) -> Iterator[Window]:
    """Each place is kept once, with a quarter of a window on either side where the text has it."""
    margin, done = size // 4, 0
    while done < length:
        start = max(min(done - margin, length - size), 0)
        end = min(start + size, length)
        kept = range(done, end if end == length else end - margin)
        yield Window(range(start, end), kept)
        done = kept.stop
