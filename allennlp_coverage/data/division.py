"""Divides a table's rows into those to train on and those that test what training has gained."""

import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

from scipy.cluster.hierarchy import DisjointSet

from allennlp_coverage.rows.pairs import NliPair
from allennlp_coverage.rows.splits import leak_keys, row_key, text_key

Keys = Callable[[NliPair], Sequence[bytes]]


class Division(NamedTuple):
    """A table's rows, divided into those to train on and those to compare on."""

    kept: list[NliPair]
    held_out: list[NliPair]


def divided(rows: Sequence[NliPair], share: float) -> Division:
    """
    Holds out about a `share` of the rows. The same rows are always divided in the same way.

    Rows that share a source or a `group` stay together. If that leaves too few to hold out, as when
    all are about one document, then only equal rows stay together.
    """
    wanted = round(share * len(rows))
    held = _drawn(_groups(rows, _source_and_group), wanted)
    if 2 * len(held) < wanted:
        held = _drawn(_groups(rows, lambda row: [row_key(row)]), wanted)
    return Division(
        kept=[row for number, row in enumerate(rows) if number not in held],
        held_out=[row for number, row in enumerate(rows) if number in held],
    )


def _source_and_group(row: NliPair) -> list[bytes]:
    keys = list(leak_keys(row))
    if row.cluster:
        keys.append(text_key(row.cluster))
    return keys


def _groups(rows: Sequence[NliPair], keys_of: Keys) -> list[list[int]]:
    """The rows' numbers in groups, such that no two groups have a key in common."""
    joined = DisjointSet(range(len(rows)))
    first_with: dict[bytes, int] = {}
    for number, row in enumerate(rows):
        for key in keys_of(row):
            joined.merge(number, first_with.setdefault(key, number))
    return sorted(sorted(group) for group in joined.subsets())


def _drawn(groups: list[list[int]], wanted: int) -> set[int]:
    """
    The rows of some random `groups`: at least the `wanted` number, if that is possible.

    A group is passed over if it would bring the total above one and a half times that number.
    """
    drawn: set[int] = set()
    for group in random.Random(0).sample(groups, len(groups)):
        if len(drawn) < wanted and len(drawn) + len(group) <= 1.5 * wanted:
            drawn.update(group)
    return drawn
