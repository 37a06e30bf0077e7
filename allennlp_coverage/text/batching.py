"""Which rows go through a network together, and the windows of a text that is too long."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Optional

import numpy

# The rows that are read before any is answered. The more there are, the more have a like length.
ROWS_AT_ONCE = 1024
# Two values of `likeness` at which nothing is padded: a batch has rows of one length, or one row.
EQUAL_LENGTHS = 1 - 1e-9
ONE_ROW = 1.0
# Attention compares each word of one text with each of the other. This many such pairs count as
# one token, so a budget of 32,000 tokens holds one row with two texts of 2,000.
PAIRS_PER_TOKEN = 125


def batches(
    rows: Iterable[tuple[int, tuple[int, int]]],
    budget: int,
    most_rows: Optional[int] = None,
    likeness: float = 0.0,
) -> Iterator[list[int]]:
    """
    Cuts the rows into batches in the order that they come, and yields each batch's row numbers.

    # Parameters

    rows : each row's number, with the lengths of its longest and its second longest text.
    budget : the most tokens in a batch, padding included. A larger row gets a batch of its own.
    most_rows : the most rows in a batch.
    likeness : a row joins a batch only if it is longer than this share of the batch's longest.
    """
    batch: list[int] = []
    longest = longest_second = 0
    for number, (length, second_length) in rows:
        is_too_short = likeness > 0 and length <= likeness * longest
        longest, longest_second = max(longest, length), max(longest_second, second_length)
        cost = (len(batch) + 1) * longest * max(1, longest_second / PAIRS_PER_TOKEN)
        if batch and (len(batch) == most_rows or cost > budget or is_too_short):
            yield batch
            batch, longest, longest_second = [], length, second_length
        batch.append(number)
    if batch:
        yield batch


def passes(lengths: Sequence[int], budget: int, likeness: float) -> Iterator[list[int]]:
    """
    The `batches` of texts with these `lengths`, the longest first. The rest is as for `batches`.
    """
    order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    return batches(((row, (lengths[row], 0)) for row in order), budget, likeness=likeness)


def padded_array(rows: Sequence[Sequence[Any]], value: Any = 0) -> numpy.ndarray:
    """
    The rows as one array of integers. Short ones are padded with `value`, shaped like an entry.
    """
    longest = max(map(len, rows))
    filled = [list(row) + [value] * (longest - len(row)) for row in rows]
    return numpy.array(filled, numpy.int64)


class Window(NamedTuple):
    """A stretch of a text that is too long to be read at once."""

    # What the model reads, and the part of that whose outputs are used.
    read: range
    kept: range


def windows(length: int, size: int) -> Iterator[Window]:
    """
    Overlapping windows of `size` places, which together keep each of `length` places once.

    A kept place has a quarter of a window on either side, as far as the text reaches.
    """
    margin = size // 4
    done = 0
    while done < length:
        start = max(min(done - margin, length - size), 0)
        end = min(start + size, length)
        kept_end = end if end == length else end - margin
        yield Window(read=range(start, end), kept=range(done, kept_end))
        done = kept_end
