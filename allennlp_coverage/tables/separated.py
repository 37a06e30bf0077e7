"""Divides lines into cells at tabs, commas or the like. No cell's text is altered."""

import csv
import itertools
import re
from collections.abc import Iterator
from typing import Optional, Union

from more_itertools import consume, peekable

from allennlp_coverage.common.errors import InputError, place
from allennlp_coverage.tables.files import MAX_LINE_CHARACTERS, Line

# Files that were joined have their byte-order marks at the start of a row.
BYTE_ORDER_MARK = "\ufeff"

_QUOTED_CELL = re.compile(r' *"([^"]*(?:""[^"]*)*)" *')
# It stands for a space that the CSV reader must not skip. Decoded text never holds it.
_KEPT_SPACE = "\udc20"

# The number of a row's first line, and its cells or why they cannot be read.
Row = tuple[int, Union[list[str], InputError]]


def separated_rows(path: str, lines: "peekable[Line]", separator: str, width: int) -> Iterator[Row]:
    """
    The rows in the `lines` of a table that has this `separator`, and `width` columns.

    A quoted cell may take several lines.
    """
    if separator == "\t":
        return _tab_rows(lines, width)
    return _csv_rows(path, lines, separator)


def _csv_rows(path: str, lines: "peekable[Line]", separator: str) -> Iterator[Row]:
    """
    The rows by CSV's quoting.

    The spaces that a cell starts with are its own, unless an opening quote follows them. Python's
    reader skips either all such spaces or none, so those to keep are hidden from it.
    """
    space_to_keep = re.compile(f'{re.escape(separator)} (?! *")')
    first_line = 0  # Of the row that is being read.

    def prepared_lines() -> Iterator[str]:
        for number, text in lines:
            if number == first_line:
                text = text.removeprefix(BYTE_ORDER_MARK)
            # With a separator before it, the first cell is treated like the others.
            hidden = space_to_keep.sub(separator + _KEPT_SPACE, separator + text)
            yield hidden.removeprefix(separator)

    reader = csv.reader(prepared_lines(), delimiter=separator, skipinitialspace=True, strict=True)
    while lines:
        first_line, lines_read = lines.peek().number, reader.line_num
        try:
            yield first_line, [cell.replace(_KEPT_SPACE, " ") for cell in next_row(reader)]
        except csv.Error as error:
            last_line = first_line + (reader.line_num - lines_read) - 1
            reach = f", up to line {last_line}" if last_line > first_line else ""
            fault = (
                f"not valid CSV ({error}){reach}. A cell that opens with a double quote must close "
                "with one, and quotes inside it are doubled."
            )
            yield first_line, InputError(f"{place(path, first_line)}: {fault}")


def _tab_rows(lines: "peekable[Line]", width: int) -> Iterator[Row]:
    """
    The rows of tab-separated text, in which a quote is text unless it encloses a whole cell.

    Publishers write such text with no quoting, and pandas and spreadsheets with it.
    """
    for number, text in lines:
        text = text.removeprefix(BYTE_ORDER_MARK)
        may_be_quoted = text.startswith('"') or '\t"' in text
        if may_be_quoted and (cells := _take_quoted_row(text, lines, width)):
            yield number, cells
        else:
            yield number, [unquote(cell) for cell in text.rstrip("\r\n").split("\t")]


def _take_quoted_row(first: str, lines: "peekable[Line]", width: int) -> Optional[list[str]]:
    """
    The row that starts with `first`, if it is validly quoted. Consumes its other lines.

    Two lines that are each a full row are never joined: a stray quote must not swallow a row.
    """

    def joinable_lines() -> Iterator[str]:
        text, full_rows = first, 0
        for ahead in itertools.count():
            if text.count("\t") + 1 >= width:
                full_rows += 1
            if full_rows > 1:
                return
            yield text
            text = lines[ahead].text

    reader = csv.reader(joinable_lines(), delimiter="\t", strict=True)
    try:
        cells = next_row(reader)
    except (csv.Error, IndexError):  # The latter is the file's end.
        return None
    if len(cells) != width:
        return None
    consume(lines, reader.line_num - 1)
    return cells


def next_row(reader: Iterator[list[str]]) -> list[str]:
    """
    The next row of a CSV reader, whose cells may be as long as a line.

    Python's limit on a cell is lower and holds for the whole process, so it is put back at once.
    """
    limit = csv.field_size_limit(MAX_LINE_CHARACTERS)
    try:
        return next(reader)
    finally:
        csv.field_size_limit(limit)


def unquote(cell: str) -> str:
    """The cell without the quotes that enclose it, if any do."""
    quoted = _QUOTED_CELL.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell
