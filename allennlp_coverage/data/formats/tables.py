"""Tables with a header, separated by tabs, commas or semicolons. No cell's text is altered."""

import csv
import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Optional

from more_itertools import peekable, rstrip

from allennlp_coverage.common.notices import warn
from allennlp_coverage.data.formats.columns import Columns
from allennlp_coverage.data.formats.errors import InputError, excerpt, place
from allennlp_coverage.data.formats.files import MAX_LINE_CHARACTERS, Line

MAX_LINES_ABOVE = 100

_QUOTED_CELL = re.compile(r' *"([^"]*(?:""[^"]*)*)" *')
_MARK = "\ufeff"  # Files that were joined have their byte-order marks at the start of a row.
_KEPT_SPACE = "\udc20"  # Decoded text never holds it.


def read_table(
    path: str, lines: "peekable[Line]", columns: Columns
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row's place, and its cells by field."""
    first, separator, header = _find_header(path, lines, columns)
    places = columns.locate(header, place(path, first))
    named, has_notes = len(list(rstrip(header, lambda name: not name))), False
    tabs = separator == "\t"
    for number, cells in _tab_rows(lines, header) if tabs else _csv_rows(path, lines, separator):
        where, is_noted = place(path, number), any(map(str.strip, cells[named:]))
        if not any(map(str.strip, cells[:named])):
            continue
        # A cell that starts with a space is the rest of a sentence, cut at its comma.
        is_cut = is_noted and (len(cells) > len(header) or any(c[:1] == " " for c in cells))
        if len(cells) < named or is_cut:
            raise InputError(
                f"{where}: expected {named} cells, as in the header, but found {len(cells)}. A "
                f"cell that holds {separator!r} must be in double quotes."
            )
        if is_noted and not has_notes:
            has_notes = True
            warn(f"{where}: text in a column without a name is ignored, here and further on.")
        if not columns.repeats_header(cells, places, where):
            values = {field: cells[index] for field, index in places.items()}
            yield where, values | {"id": values["id"].strip()} if "id" in values else values


def _find_header(
    path: str, lines: "peekable[Line]", columns: Columns
) -> tuple[int, str, list[str]]:
    """Consumes the lines up to the first one that names the required columns."""
    first = lines.peek()
    for number, text in itertools.islice(lines, MAX_LINES_ABOVE + 1):
        for separator in "\t,;":
            with suppress(csv.Error):
                names = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
                if columns.is_header(names):
                    return number, separator, [name.strip() for name in names]
    raise InputError(
        f"{place(path, first.number)}: expected JSON records, or a header that names "
        f"{columns.expected()} with tabs, commas or semicolons between the names and at most "
        f"{MAX_LINES_ABOVE} lines above it, but found {excerpt(first.text.rstrip())}. The reader's "
        "`columns` option sets other names."
    )


def _csv_rows(
    path: str, lines: "peekable[Line]", separator: str
) -> Iterator[tuple[int, list[str]]]:
    """The spaces that a cell starts with are its own, unless an opening quote follows them."""
    own_space = re.compile(f' (?<![^{separator}] )(?! *")')
    number = 0  # The line that the row starts on.
    texts = (
        own_space.sub(_KEPT_SPACE, text.removeprefix(_MARK) if line == number else text)
        for line, text in lines
    )
    reader = csv.reader(texts, delimiter=separator, skipinitialspace=True, strict=True)
    while lines:
        number = lines.peek().number
        try:
            yield number, [cell.replace(_KEPT_SPACE, " ") for cell in _next_row(reader)]
        except csv.Error as error:
            raise InputError(
                f"{place(path, number)}: not valid CSV ({error}). A cell that opens with a double "
                "quote must close with one, and quotes inside it are doubled."
            ) from None


def _tab_rows(lines: "peekable[Line]", header: list[str]) -> Iterator[tuple[int, list[str]]]:
    """
    Publishers write tab-separated text with no quoting, and pandas and spreadsheets with it.

    So a quote is text, unless it encloses a whole cell.
    """
    for number, text in lines:
        cells, text = None, text.removeprefix(_MARK)
        if text.startswith('"') or '\t"' in text:
            cells = _take_quoted_row(text, lines, len(header))
        yield number, cells or [unquote(cell) for cell in text.rstrip("\r\n").split("\t")]


def _take_quoted_row(first: str, lines: "peekable[Line]", width: int) -> Optional[list[str]]:
    """
    The row that starts with `first`, if it is validly quoted. Consumes its other lines.

    Two lines that are each a full row are never joined: a stray quote must not swallow a row.
    """

    def joinable_lines() -> Iterator[str]:
        text, full_rows = first, 0
        for ahead in itertools.count():
            if (full_rows := full_rows + (text.count("\t") + 1 >= width)) > 1:
                return
            yield text
            text = lines[ahead].text

    reader = csv.reader(joinable_lines(), delimiter="\t", strict=True)
    try:
        cells = _next_row(reader)
    except (csv.Error, IndexError):
        return None
    if len(cells) != width:
        return None
    for _ in range(reader.line_num - 1):
        next(lines)
    return cells


def _next_row(reader: Iterator[list[str]]) -> list[str]:
    """The process's limit on a cell is below the longest passage, so it is lifted for one row."""
    limit = csv.field_size_limit(MAX_LINE_CHARACTERS)
    try:
        return next(reader)
    finally:
        csv.field_size_limit(limit)


def unquote(cell: str) -> str:
    quoted = _QUOTED_CELL.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell
