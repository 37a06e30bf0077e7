"""The stretches of a text that a labelled row marks: its `spans`, `parts` and `claim_labels`."""

import ast
import json
from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple, Optional

from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.tables.values import plain, whole_number
from allennlp_coverage.text.sentences import Span


class Part(NamedTuple):
    """A stretch of a text, and what it is, such as `fact`, `no_claim` or `abstention`."""

    start: int
    end: int
    kind: str

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)


def spans_of(value: object, text: str, where: str) -> Optional[list[Span]]:
    """
    The unsupported stretches of a `text`, in their order, or None if the row does not say.

    `value` is the row's cell in the column `spans`.
    """
    items = _items(value, "spans", where)
    if items is None:
        return None
    return sorted(_span(item, text, "spans", where) for item in items)


def parts_of(value: object, text: str, where: str) -> list[Part]:
    """
    The stretches of a `text` whose kind is known, in their order.

    `value` is the row's cell in the column `parts`.
    """
    parts = []
    for item in _items(value, "parts", where) or ():
        span = _span(item, text, "parts", where)
        kind = _third(item, "kind")
        if not isinstance(kind, str) or not kind.strip():
            raise InputError(
                f"{where}: expected each of the parts as [start, end, kind], but found "
                f"{excerpt(item)}."
            )
        parts.append(Part(span.start, span.end, kind.strip()))
    return sorted(parts)


def claim_labels_of(value: object, text: str, where: str) -> list[tuple[Span, bool]]:
    """
    The labelled claims of a `text` in their order, each with whether it is supported.

    `value` is the row's cell in the column `claim_labels`.
    """
    claims = []
    for item in _items(value, "claim_labels", where) or ():
        span = _span(item, text, "claim_labels", where)
        label = _third(item, "supported")
        if label not in (True, False):
            raise InputError(
                f"{where}: expected each of the claim_labels as [start, end, true or false], but "
                f"found {excerpt(item)}."
            )
        claims.append((span, bool(label)))
    claims.sort()
    for (before, _), (after, _) in pairwise(claims):
        if after.start < before.end:
            raise InputError(f"{where}: the claim_labels {[*before]} and {[*after]} overlap.")
    return claims


def _items(value: object, column: str, where: str) -> Optional[list]:
    """The items of a list, which a cell may spell as JSON or Python does. None for no value."""
    value = plain(value)
    if isinstance(value, str):
        value = _unspelled(value.strip())
    if value is None:
        return None
    if not isinstance(value, (list, tuple)):
        raise InputError(
            f"{where}: expected a list as the {column}, but found {excerpt(value)}. If the column "
            "means something else, rename it."
        )
    return [plain(each) for each in value]


def _unspelled(cell: str) -> object:
    """The value that a cell spells as JSON or Python does, or else its text."""
    if not cell:
        return None
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    with suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
        return ast.literal_eval(cell)
    return cell


def _third(item: Any, key: str) -> object:
    """The `x` of `[start, end, x]`, or a dict's value under the key. None if there is none."""
    if isinstance(item, Mapping):
        return item.get(key)
    return item[2] if len(item) == 3 else None


def _span(item: object, text: str, column: str, where: str) -> Span:
    """The span that `[start, end, ...]` or `{"start": ..., "end": ...}` gives."""
    start = end = None
    if isinstance(item, Mapping):
        start, end = whole_number(item.get("start")), whole_number(item.get("end"))
    elif isinstance(item, (list, tuple)) and len(item) >= 2:
        start, end = whole_number(item[0]), whole_number(item[1])
    if start is None or end is None:
        raise InputError(
            f"{where}: expected a start and an end in each of the {column}, but found "
            f"{excerpt(item)}. If the column means something else, rename it."
        )
    if not 0 <= start < end <= len(text):
        raise InputError(
            f"{where}: among the {column}, {excerpt(item)} is no stretch of the text, which has "
            f"{len(text):,} characters."
        )
    return Span(start, end)
