"""The tables in CSV, in TSV, and in lines whose cells are aligned by spaces."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Optional

import regex

from allennlp_coverage.checking.sources.headers import table_of, tables_of
from allennlp_coverage.checking.sources.records import NO_HEADER, Cell, Row, Table
from allennlp_coverage.common.errors import InputError, place
from allennlp_coverage.tables.grids import GridCell, GridRow, grid_rows, separator_of
from allennlp_coverage.text.markdown import HIDDEN
from allennlp_coverage.text.sentences import Span, num_words

SUFFIXES = (".csv", ".tsv", ".tab")

# In words.
_LONGEST_NAME = 8
# What may name a column: no Markdown, no `key: value`, and no sentence. "#" and "No." do.
_NAME = regex.compile(r"(?![#>*|-] )(?!.*: ).*[\p{L}\d].*(?<![.:!?]|^\d{1,3}\))|#|\w{1,4}\.")
_FIGURE = regex.compile(r"[^\p{L}]*\d[^\p{L}]*")
_LINE = regex.compile(r"[^\r\n]+")
_COLUMN = regex.compile(r"x+(?: x+)*")
_PRICE = regex.compile(r"\p{Sc} ?[1-9][\d.,]*|[1-9][\d.,]* ?\p{Sc}")
_THOUSANDS = regex.compile(r"(?<!\d)\d{1,3},\d{3}(?!\d)")


def named_tables(text: str, path: str) -> list[Table]:
    """
    The tables in the `text` of a file whose name, `path`, says that it has some.

    A single column is no table.
    """
    if not (layout := separator_of(text, path)):
        return []
    separator, width = layout
    rows, line_numbers = [], {}
    for line in grid_rows(text, separator, width, path):
        if line.span.of(text).startswith("```"):
            continue
        row = _row(line, text)
        rows.append(_as_one_cell(row, text) if _is_remark(row, width, text) else row)
        line_numbers[row.span] = line.line

    first = next((row for row in rows if len(row.filled) > 1), NO_HEADER)
    starts_with_values = any(map(_PRICE.fullmatch, first.texts))
    tables = tables_of(rows, has_header=not starts_with_values)
    for table in tables:
        expected = len(table.header.cells)
        for row in table.rows:
            if expected and any(row.texts[expected:]):
                raise InputError(
                    f"{place(path, line_numbers[row.span])}: expected {expected} cells, as in the "
                    f"header, but found {len(row.cells)}. A cell that holds {separator!r} must be "
                    "in double quotes."
                )
    return tables


def evident_table(text: str, with_bars: bool = False) -> Optional[Table]:
    """
    The table that a text is, if it can be nothing else: its first line is short names, and every
    other line has as many cells.

    Bars count as separators only `with_bars`, for a text in which Markdown found no table.
    """
    try:
        if not (layout := separator_of(text, "")):
            return None
        separator, width = layout
        if separator == "|" and not with_bars:
            return None
        rows = []
        for line in grid_rows(text, separator, width, ""):
            row = _row(line, text)
            if not row.filled:
                continue
            if len(row.cells) != width:
                return None
            rows.append(row)
    except InputError:
        return None
    has_outer_bars = separator == "|" and not any(row.texts[0] or row.texts[-1] for row in rows)
    if has_outer_bars:
        rows = [row._replace(cells=row.cells[1:-1]) for row in rows]
    return table_of(rows) if _are_evident(rows, separator, text) else None


def aligned_table(text: str) -> Optional[Table]:
    """The table that a text is, if its cells stand in columns with two spaces or more between."""
    lines = [Span(*line.span()) for line in _LINE.finditer(text)]
    if len(lines) < 3 or not all("  " in line.of(text) for line in lines):
        return None
    # The outline has an x at each place where any line has a character.
    stacks = zip_longest(*(line.of(text) for line in lines), fillvalue=" ")
    outline = "".join(" " if "".join(stack).isspace() else "x" for stack in stacks)
    columns = [column.span() for column in _COLUMN.finditer(outline)]
    rows = []
    for line in lines:
        cells = []
        for start, end in columns:
            span = Span(min(line.start + start, line.end), min(line.start + end, line.end))
            cells.append(Cell(span, span.of(text)))
        rows.append(Row(line, cells))
    return table_of(rows) if _are_evident(rows, " ", text) else None


def _are_evident(rows: Sequence[Row], separator: str, text: str) -> bool:
    """Whether rows of one width are surely a table, and no prose that happens to divide evenly."""
    if len(rows) < 2 or len(rows[0].cells) < 2:
        return False
    header, *body = rows
    names, first_line = header.texts, header.span.of(text)
    # The first column may have no name, as with the index of pandas.
    if not all(map(_is_name, names if names[0] else names[1:])):
        return False
    if _THOUSANDS.search(first_line):
        return False
    has_column_of_figures = any(
        not _FIGURE.fullmatch(name) and all(_FIGURE.fullmatch(row.texts[column]) for row in body)
        for column, name in enumerate(names)
    )
    # Prose has a space after its commas, and may have one in each line by chance.
    if f"{separator} " in first_line:
        return has_column_of_figures and len(rows) > 2
    return has_column_of_figures or len(rows) > 2 or len(names) > 2


def _is_name(text: str) -> bool:
    return bool(_NAME.fullmatch(text)) and num_words(text) <= _LONGEST_NAME


def _row(line: GridRow, text: str) -> Row:
    return Row(line.span, [_cell(cell, text) for cell in line.cells])


def _cell(cell: GridCell, text: str) -> Cell:
    shown = cell.span.of(text)
    if cell.is_quoted:
        shown = shown.replace('""', f'"{HIDDEN}')
    return Cell(cell.span, shown)


def _is_remark(row: Row, width: int, text: str) -> bool:
    """
    Whether a row is a title or a note that a program has not quoted.

    It has fewer cells than the table's rows, and spaces after its commas as in prose.
    """
    if not 1 < len(row.cells) < width:
        return False
    return all(text[cell.span.start - 1] == " " for cell in row.cells[1:])


def _as_one_cell(row: Row, text: str) -> Row:
    return Row(row.span, [Cell(row.span, row.span.of(text))])
