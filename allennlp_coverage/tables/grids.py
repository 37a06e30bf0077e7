"""The cells of a text with tabs, commas or semicolons between them, whatever its columns are."""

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
from allennlp_coverage.tables.delimited import MAX_LINES_ABOVE, Row, _csv_rows, _tab_rows
from allennlp_coverage.tables.files import Line
from allennlp_coverage.text.sentences import Span

SEPARATORS = "\t,;|"

# Excel reads it as the file's separator.
_DECLARED = re.compile(r'"?sep=(.)"?[\r\n]+', re.IGNORECASE)
_PADDING = re.compile("[ \ufeff]*")


class GridCell(NamedTuple):
    # Within its quotes, if it has any. Then each quote of its own is doubled there.
    span: Span
    is_quoted: bool


class GridRow(NamedTuple):
    line: int
    span: Span
    cells: list[GridCell]


def separator_of(text: str, path: str) -> Optional[tuple[str, int]]:
    """The one that gives most of the first rows the same number of cells, and that number."""
    declared = _DECLARED.match(text)
    found = []
    for separator in declared[1] if declared else SEPARATORS:
        reader = csv.reader(io.StringIO(text, None), delimiter=separator, skipinitialspace=True)
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            for row in itertools.islice(reader, 2 * MAX_LINES_ABOVE):
                if len(row) > 1 and "".join(row).strip():
                    widths[len(row)] += 1
        for width, count in widths.most_common(1):
            found.append((count, separator == "\t", width, separator))
    if not found:
        return None
    best, *others = sorted(found, reverse=True)
    if others and others[0][:3] == best[:3]:
        raise InputError(
            f"{path}: both {best[3]!r} and {others[0][3]!r} could separate the cells. Put the "
            "cells that hold either in double quotes."
        )
    return best[3], best[2]


def grid_rows(text: str, separator: str, width: int, path: str) -> Iterator[GridRow]:
    """The rows as the reader of tables divides them, with their places in the text."""
    texts = io.StringIO(text, newline="").readlines()
    starts = [0, *itertools.accumulate(map(len, texts))]
    lines = peekable(itertools.starmap(Line, enumerate(texts, start=1)))
    if _DECLARED.match(text):
        next(lines)
    rows: Iterator[Row]
    if separator == "\t":
        rows = _tab_rows(lines, [""] * width)
    else:
        rows = _csv_rows(path, lines, separator)
    for number, values in rows:
        if isinstance(values, InputError):
            raise values
        cells, start = [], starts[number - 1]
        end = start
        for value in values:
            cells.append(cell := _located(value, text, start, place(path, number)))
            end = cell.span.end + cell.is_quoted
            start = _after_padding(text, end) + len(separator)
        yield GridRow(number, Span(starts[number - 1], end), cells)


def _located(value: str, text: str, start: int, where: str) -> GridCell:
    """The cell that has this value, and starts here."""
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
