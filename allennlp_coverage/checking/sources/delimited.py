"""CSV and TSV as a table."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Optional

import regex

from allennlp_coverage.checking.sources.records import Cell, Row, Table, table_of, tables_of
from allennlp_coverage.common.errors import InputError, place
from allennlp_coverage.tables.grids import GridCell, grid_rows, separator_of
from allennlp_coverage.text.markdown import HIDDEN
from allennlp_coverage.text.sentences import num_words

SUFFIXES = (".csv", ".tsv", ".tab")

# In words.
_LONGEST_NAME = 8
_NAME = regex.compile(r"(?![#>*|-] )(?!.*: ).*[\p{L}\d].*(?<![.:!?]|^\d{1,3}\))|#|\w{1,4}\.")
_FIGURE = regex.compile(r"[^\p{L}]*\d[^\p{L}]*")
_THOUSANDS = regex.compile(r"(?<!\d)\d{1,3},\d{3}(?!\d)")


def named_tables(text: str, path: str) -> list[Table]:
    """Of a file whose name says that it is a table. There is none if it has only one column."""
    if not (found := separator_of(text, path)):
        return []
    separator, width = found
    lines = list(grid_rows(text, separator, width, path))
    rows = [Row(line.span, [_cell(each, text) for each in line.cells]) for line in lines]
    # A title or a note that a program has not quoted.
    rows = [_as_one_cell(row, text) if _is_remark(row, width, text) else row for row in rows]
    numbers = {line.span: line.line for line in lines}
    tables = tables_of(rows)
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


def evident_table(text: str) -> Optional[Table]:
    """
    Of a text that nothing calls a table, if it can be nothing else: the first line is short names,
    and every other has as many cells.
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
        if separator != "|" and _are_evident(rows, separator, text):
            return table_of(rows)
    return None


def _are_evident(rows: Sequence[Row], separator: str, text: str) -> bool:
    if len(rows) < 2:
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
