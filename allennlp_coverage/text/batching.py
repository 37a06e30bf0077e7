"""Which rows go through a network together, and the windows of a text that is too long."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy

# Values of `likeness` at which no row is padded.
EQUAL_LENGTHS, ONE_ROW = 1 - 1e-9, 1.0


def passes(lengths: Sequence[int], budget: int, likeness: float) -> Iterator[list[int]]:
    """
    The rows' numbers in groups, the longest first. A group has at most `budget` pieces with its
    padding, or one row. Each of its rows is longer than `likeness` times its first.
    """
    group: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        longest = lengths[group[0] if group else index]
        if group and ((len(group) + 1) * longest > budget or lengths[index] <= likeness * longest):
            yield group
            group = []
        group.append(index)
    if group:
        yield group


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
