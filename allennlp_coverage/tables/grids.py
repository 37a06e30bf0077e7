"""A table in a text as rows of cells, each with its offsets. No column has a meaning here."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple, Optional

from more_itertools import peekable

from allennlp_coverage.common.errors import InputError, place
from allennlp_coverage.tables.delimited import MAX_LINES_ABOVE
from allennlp_coverage.tables.files import Line
from allennlp_coverage.tables.separated import separated_rows
from allennlp_coverage.text.sentences import Span

_SEPARATORS = "\t,;|"

# A first line such as `sep=;` tells Excel the file's separator.
_DECLARED = re.compile(r'"?sep=(.)"?[\r\n]+', re.IGNORECASE)
_PADDING = re.compile("[ \ufeff]*")


class GridCell(NamedTuple):
    """A cell's place. That of a quoted cell lies within the quotes, where each quote is doubled."""

    span: Span
    is_quoted: bool


class GridRow(NamedTuple):
    """A row's place, with the number of its first line."""

    line: int
    span: Span
    cells: list[GridCell]


class _Fit(NamedTuple):
    """How well a separator divides a text into a table. The larger one is the better."""

    # How many rows have the commonest `width`.
    rows: int
    is_tab: bool
    width: int


def separator_of(text: str, path: str) -> Optional[tuple[str, int]]:
    """
    The separator that gives most of the first rows of a `text` the same number of cells.

    It is returned with that number. The result is None if no separator divides any row.
    """
    declared = _DECLARED.match(text)
    separators = [declared[1]] if declared else list(_SEPARATORS)
    fits = [(fit, separator) for separator in separators if (fit := _fit(text, separator))]
    if not fits:
        return None
    (best_fit, best), *others = sorted(fits, reverse=True)
    if tied := [separator for fit, separator in others if fit == best_fit]:
        raise InputError(
            f"{path}: both {best!r} and {tied[0]!r} could separate the cells. Put the "
            "cells that hold either in double quotes."
        )
    return best, best_fit.width


def _fit(text: str, separator: str) -> Optional[_Fit]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        for row in itertools.islice(reader, 2 * MAX_LINES_ABOVE):
            if len(row) > 1 and "".join(row).strip():
                widths[len(row)] += 1
    if not widths:
        return None
    ((width, count),) = widths.most_common(1)
    return _Fit(rows=count, is_tab=separator == "\t", width=width)


def grid_rows(text: str, separator: str, width: int, path: str) -> Iterator[GridRow]:
    """
    The rows of a `text`, each with its place there, as the reader of tables divides them.

    `separator` and `width` are what `separator_of` has found.
    """
    texts = io.StringIO(text, newline="").readlines()
    line_starts = [0, *itertools.accumulate(map(len, texts))]
    lines = peekable(Line(number, line) for number, line in enumerate(texts, start=1))
    if _DECLARED.match(text):
        next(lines)
    for number, values in separated_rows(path, lines, separator, width):
        if isinstance(values, InputError):
            raise values
        cells = []
        row_start = row_end = cell_start = line_starts[number - 1]
        for value in values:
            cell = _located(value, text, cell_start, place(path, number))
            cells.append(cell)
            row_end = cell.span.end + 1 if cell.is_quoted else cell.span.end
            cell_start = _after_padding(text, row_end) + len(separator)
        yield GridRow(number, Span(row_start, row_end), cells)


def _located(value: str, text: str, start: int, where: str) -> GridCell:
    """The place of the cell that has this value, and starts at `start` or after padding there."""
    start, doubled = _after_padding(text, start), value.replace('"', '""')
    if text.startswith(f'"{doubled}"', start):
        return GridCell(Span(start + 1, start + 1 + len(doubled)), True)
    value = value.lstrip(" \ufeff")
    if not text.startswith(value, start):
        raise InputError(f"{where}: a cell's quotes are unclear. Double each quote within a cell.")
    return GridCell(Span(start, start + len(value)), False)


def _after_padding(text: str, start: int) -> int:
    padding = _PADDING.match(text, start)
    return padding.end() if padding else start
