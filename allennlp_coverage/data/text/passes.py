"""Groups and pads rows of numbers for a network."""

from collections.abc import Iterator, Sequence
from typing import Any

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
