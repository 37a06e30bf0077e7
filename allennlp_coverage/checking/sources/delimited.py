"""CSV, TSV and typed columns as tables."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Optional

import regex

from allennlp_coverage.checking.sources.headers import table_of, tables_of
from allennlp_coverage.checking.sources.records import NO_HEADER, Cell, Row, Table
from allennlp_coverage.common.errors import InputError, place
from allennlp_coverage.tables.grids import GridCell, grid_rows, separator_of
from allennlp_coverage.text.markdown import HIDDEN
from allennlp_coverage.text.sentences import Span, num_words

SUFFIXES = (".csv", ".tsv", ".tab")

# In words.
_LONGEST_NAME = 8
_NAME = regex.compile(r"(?![#>*|-] )(?!.*: ).*[\p{L}\d].*(?<![.:!?]|^\d{1,3}\))|#|\w{1,4}\.")
_FIGURE = regex.compile(r"[^\p{L}]*\d[^\p{L}]*")
_LINE = regex.compile(r"[^\r\n]+")
_COLUMN = regex.compile(r"x+(?: x+)*")
_PRICE = regex.compile(r"\p{Sc} ?[1-9][\d.,]*|[1-9][\d.,]* ?\p{Sc}")
_THOUSANDS = regex.compile(r"(?<!\d)\d{1,3},\d{3}(?!\d)")


def named_tables(text: str, path: str) -> list[Table]:
    """Of a file whose name says that it is a table. There is none if it has only one column."""
    if not (found := separator_of(text, path)):
        return []
    separator, width = found
    lines = list(grid_rows(text, separator, width, path))
    rows = [Row(line.span, [_cell(each, text) for each in line.cells]) for line in lines]
    rows = [row for row in rows if not row.span.of(text).startswith("```")]
    # A title or a note that a program has not quoted.
    rows = [_as_one_cell(row, text) if _is_remark(row, width, text) else row for row in rows]
    numbers = {line.span: line.line for line in lines}
    first = next((row for row in rows if len(row.filled) > 1), NO_HEADER)
    tables = tables_of(rows, has_header=not any(map(_PRICE.fullmatch, first.texts)))
    for table in tables:
        expected = len(table.header.cells)
        for row in table.rows:
            if expected and any(row.texts[expected:]):
                raise InputError(
                    f"{place(path, numbers[row.span])}: expected {expected} cells, as in the "
                    f"header, but found {len(row.cells)}. A cell that holds {separator!r} must be "
                    "in double quotes."
                )
    return tables


def evident_table(text: str, with_bars: bool = False) -> Optional[Table]:
    """
    Of a text that nothing calls a table, if it can be nothing else: the first line is short names,
    and every other has as many cells. Bars count only where Markdown has found no table.
    """
    with suppress(InputError):
        if not (found := separator_of(text, "")):
            return None
        separator, width = found
        rows = []
        for line in grid_rows(text, separator, width, ""):
            row = Row(line.span, [_cell(each, text) for each in line.cells])
            if row.filled and len(row.cells) != width:
                return None
            if row.filled:
                rows.append(row)
        if separator == "|" and not any(row.texts[0] or row.texts[-1] for row in rows):
            rows = [row._replace(cells=row.cells[1:-1]) for row in rows]
        if (with_bars or separator != "|") and _are_evident(rows, separator, text):
            return table_of(rows)
    return None


def aligned_table(text: str) -> Optional[Table]:
    """Of lines whose cells stand in columns, with two spaces or more between them."""
    lines = [Span(*line.span()) for line in _LINE.finditer(text)]
    if len(lines) < 3 or not all("  " in line.of(text) for line in lines):
        return None
    letters = zip_longest(*(line.of(text) for line in lines), fillvalue=" ")
    outline = "".join(" " if "".join(column).isspace() else "x" for column in letters)
    columns = [each.span() for each in _COLUMN.finditer(outline)]
    rows = []
    for line in lines:
        spans = (
            Span(min(line.start + a, line.end), min(line.start + b, line.end)) for a, b in columns
        )
        rows.append(Row(line, [Cell(span, span.of(text)) for span in spans]))
    return table_of(rows) if _are_evident(rows, " ", text) else None


def _are_evident(rows: Sequence[Row], separator: str, text: str) -> bool:
    if len(rows) < 2 or len(rows[0].cells) < 2:
        return False
    names, line = rows[0].texts, rows[0].span.of(text)
    for name in names if names[0] else names[1:]:
        if not _NAME.fullmatch(name) or num_words(name) > _LONGEST_NAME:
            return False
    if _THOUSANDS.search(line):
        return False
    has_figures = any(
        not _FIGURE.fullmatch(name) and all(_FIGURE.fullmatch(row.texts[at]) for row in rows[1:])
        for at, name in enumerate(names)
    )
    # Prose has a space after its commas, and may have one in each line by chance.
    if f"{separator} " in line:
        return has_figures and len(rows) > 2
    return has_figures or len(rows) > 2 or len(names) > 2


def _cell(cell: GridCell, text: str) -> Cell:
    written = cell.span.of(text)
    return Cell(cell.span, written.replace('""', f'"{HIDDEN}') if cell.is_quoted else written)


def _is_remark(row: Row, width: int, text: str) -> bool:
    """Whether it has fewer cells than the table's rows, and spaces after its commas as in prose."""
    if not 1 < len(row.cells) < width:
        return False
    return all(text[cell.span.start - 1] == " " for cell in row.cells[1:])


def _as_one_cell(row: Row, text: str) -> Row:
    return Row(row.span, [Cell(row.span, row.span.of(text))])
