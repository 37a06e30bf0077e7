"""Overlapping windows over a text that is longer than a model reads at once."""

from collections.abc import Iterator
from typing import NamedTuple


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
