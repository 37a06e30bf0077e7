"""Tables with a header, separated by tabs, commas or semicolons."""

import csv
import itertools
import logging
import re
from collections.abc import Iterator
from typing import NamedTuple, Optional

from more_itertools import peekable, rstrip

from allennlp_coverage.data.columns import Columns
from allennlp_coverage.data.errors import InputError, excerpt, place
from allennlp_coverage.data.files import Line

logger = logging.getLogger(__name__)

MAX_HEADER_LINE = 100

# The default of 131,072 characters is less than the longest passage that the QA reader takes.
csv.field_size_limit(max(csv.field_size_limit(), 2**24))

_SEPARATORS = "\t,;"
_QUOTED_CELL = re.compile(r' *"([^"]*(?:""[^"]*)*)" *')

Row = tuple[int, list[str]]


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str]


def find_header(path: str, lines: "peekable[Line]", columns: Columns) -> Header:
    """Consumes the lines up to the first one that names the required columns."""
    first = lines.peek()
    for number, text in itertools.islice(lines, MAX_HEADER_LINE):
        for separator in _SEPARATORS:
            try:
                names = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
            except csv.Error:
                continue
            if columns.is_header(names):
                if number > first.number:
                    logger.info("%s: the header; lines above it are ignored", place(path, number))
                return Header(number, separator, [name.strip() for name in names])
    raise InputError(
        f"{place(path, first.number)}: expected JSON records, or a header that names "
        f"{columns.expected()} with tabs, commas or semicolons between the names, but found "
        f"{excerpt(first.text.rstrip())}. The reader's `columns` option sets other names."
    )


def read_rows(path: str, lines: "peekable[Line]", header: Header) -> Iterator[Row]:
    """The rows below the header, each with its first line and a cell for every named column."""
    names = _without_empty_end(header.names)
    rows = _tab_rows(lines, header) if header.separator == "\t" else _csv_rows(path, lines, header)
    for number, cells in rows:
        filled = _without_empty_end(cells)
        if not filled:
            continue
        if filled == names:
            logger.info("%s: a repeated header is ignored", place(path, number))
        elif len(filled) <= len(names) <= len(cells):
            yield number, cells
        else:
            raise InputError(
                f"{place(path, number)}: expected {len(names)} cells, as in the header, but found "
                f"{len(cells)}. A cell that holds {header.separator!r} must be in double quotes."
            )


def _without_empty_end(cells: list[str]) -> list[str]:
    return list(rstrip((cell.strip() for cell in cells), lambda cell: not cell))


def _csv_rows(path: str, lines: Iterator[Line], header: Header) -> Iterator[Row]:
    texts = (line.text for line in lines)
    reader = csv.reader(texts, delimiter=header.separator, skipinitialspace=True, strict=True)
    number = header.line + 1
    try:
        for cells in reader:
            yield number, cells
            number = header.line + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{place(path, number)}: not valid CSV ({error}). A cell that opens with a double "
            "quote must close with one, and quotes inside it are doubled."
        ) from None


def _tab_rows(lines: "peekable[Line]", header: Header) -> Iterator[Row]:
    """
    Publishers write tab-separated text with no quoting, and pandas and spreadsheets with it.

    So a quote is text, unless it encloses a whole cell.
    """
    for number, text in lines:
        cells = None
        if text.startswith('"') or '\t"' in text:
            cells = _take_quoted_row(text, lines, len(header.names))
        yield number, cells or [unquote(cell) for cell in text.rstrip("\n").split("\t")]


def _take_quoted_row(first: str, lines: "peekable[Line]", width: int) -> Optional[list[str]]:
    """
    The row that starts with `first`, if it is validly quoted. Consumes its other lines.

    Two lines that are each a full row are never joined: a stray quote must not swallow a row.
    """

    def joinable_lines() -> Iterator[str]:
        text, full_rows = first, 0
        for ahead in itertools.count():
            full_rows += text.count("\t") + 1 >= width
            if full_rows > 1:
                return
            yield text
            try:
                text = lines[ahead].text
            except IndexError:
                return

    reader = csv.reader(joinable_lines(), delimiter="\t", strict=True)
    try:
        cells = next(reader)
    except csv.Error:
        return None
    if len(cells) != width:
        return None
    for _ in range(reader.line_num - 1):
        next(lines)
    return cells


def unquote(cell: str) -> str:
    quoted = _QUOTED_CELL.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell
