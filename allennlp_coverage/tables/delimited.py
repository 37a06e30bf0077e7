"""Tables whose cells are separated by tabs, commas or semicolons. No cell's text is altered."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Optional, Union

from more_itertools import consume, peekable, rstrip

from allennlp_coverage.common.errors import InputError, excerpt, place
from allennlp_coverage.common.notices import warn
from allennlp_coverage.tables.columns import Columns
from allennlp_coverage.tables.files import MAX_LINE_CHARACTERS, Line
from allennlp_coverage.tables.records import Record, bad_row, record_of
from allennlp_coverage.tables.values import exact_text

MAX_LINES_ABOVE = 100

_QUOTED_CELL = re.compile(r' *"([^"]*(?:""[^"]*)*)" *')
_MARK = "\ufeff"  # Files that were joined have their byte-order marks at the start of a row.
_KEPT_SPACE = "\udc20"  # Decoded text never holds it.

# A row's line, and its cells or why they cannot be read.
Row = tuple[int, Union[list[str], InputError]]


def read_table(path: str, lines: "peekable[Line]", columns: Columns) -> Iterator[Record]:
    first, separator, header = _find_header(path, lines, columns)
    rows = _tab_rows(lines, header) if separator == "\t" else _csv_rows(path, lines, separator)
    return named_cells(path, first, header, rows, columns, separator)


def named_cells(
    path: str,
    first: int,
    header: list[str],
    rows: Iterator[Row],
    columns: Columns,
    separator: str = "",
) -> Iterator[Record]:
    """`first` is the header's line, and each row comes with its own. A sheet has no `separator`."""
    places, _ = columns.locate(header, place(path, first))
    named, has_notes = len(list(rstrip(header, lambda name: not name))), False
    last_text = next((f for f in (*columns.required, "answers") if places.get(f) == named - 1), "")
    if columns.positions:  # Without a header, a title is a first row that lacks both texts.
        texts = list(places.values())[:2]
        rows = itertools.dropwhile(partial(_lacks_cells, texts), rows)
    for number, cells in rows:
        where = place(path, number)
        if isinstance(cells, InputError):
            yield bad_row(cells, columns, where)
            continue
        is_noted = any(map(str.strip, cells[named:]))
        if not any(map(str.strip, cells[:named])):
            continue
        # A cell that starts with a space is the rest of a sentence, cut at its comma.
        is_cut = is_noted and (len(cells) > len(header) or any(c[:1] == " " for c in cells))
        if len(cells) < named or (is_cut and separator):
            fault = (
                f"expected {named} cells, as in the header, but found {len(cells)}. A cell that "
                f"holds {separator!r} must be in double quotes."
            )
            yield bad_row(InputError(f"{where}: {fault}"), columns, where)
            continue
        if is_noted and last_text and separator in (",", ";") and cells[named].strip():
            fault = (
                f"{excerpt(cells[named])} stands in a column without a name, and may be the rest "
                f"of the {last_text}. Name that column, or put the {last_text} in double quotes."
            )
            yield bad_row(InputError(f"{where}: {fault}"), columns, where)
            continue
        if is_noted and not has_notes:
            has_notes = True
            warn(f"{where}: text in a column without a name is ignored, here and further on.")
        if not columns.repeats_header(cells, places):
            record = record_of(header, cells, columns, where)
            if "id" in record.values:
                record.values["id"] = exact_text(record.values["id"], "id", where).strip()
            yield record
        elif columns.is_header(cells) and columns.locate(cells, where)[0] != places:
            raise InputError(f"{where}: a second header, whose columns stand in another order.")


def _lacks_cells(places: list[int], row: Row) -> bool:
    _, cells = row
    if isinstance(cells, InputError):
        return False
    return not any("".join(cells[at : at + 1]).strip() for at in places)


def _find_header(
    path: str, lines: "peekable[Line]", columns: Columns
) -> tuple[int, str, list[str]]:
    """Consumes the lines up to the first one that names the required columns, if there is one."""
    first, most = lines.peek(), MAX_LINES_ABOVE + 1
    top = lines[:most] if columns.positions else itertools.islice(lines, most)
    for count, (number, text) in enumerate(top, start=1):
        for separator in "\t,;":
            with suppress(csv.Error):
                names = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
                if columns.is_header(names):
                    consume(lines, count if columns.positions else 0)
                    return number, separator, [name.strip() for name in names]
    if not columns.positions:
        raise no_header(place(path, first.number), columns, first.text.rstrip())
    separator, width = _find_separator(place(path, first.number), lines[:most], columns)
    return first.number, separator, columns.numbered(width)


def no_header(where: str, columns: Columns, found: object) -> InputError:
    return InputError(
        f"{where}: expected JSON records, or a header that names {columns.expected()} with tabs, "
        f"commas or semicolons between the names and at most {MAX_LINES_ABOVE} lines above it, but "
        f"found {excerpt(found)}. The reader's `columns` option sets other names, or positions "
        "from 0 for a table without a header."
    )


def _find_separator(where: str, top: list[Line], columns: Columns) -> tuple[str, int]:
    """The one that gives most rows the same number of cells, and that number."""
    least = 1 + max(columns.positions[field] for field in columns.required)
    found = []
    for separator in "\t,;":
        reader = csv.reader((text for _, text in top), delimiter=separator, skipinitialspace=True)
        rows = (text.split("\t") for _, text in top) if separator == "\t" else reader
        with suppress(csv.Error):
            widths = Counter(
                len(row) for row in iter(partial(_next_row, rows), None) if "".join(row).strip()
            )
            for width, count in widths.most_common(1):
                if width >= least:
                    found.append((separator == "\t", count / widths.total(), separator, width))
    if not found:
        raise InputError(
            f"{where}: the `columns` option needs {least} cells in a row, with tabs, commas or "
            f"semicolons between them, but found {excerpt(top[0].text.rstrip())}."
        )
    best, *others = sorted(found, reverse=True)
    if any(other[:2] == best[:2] for other in others):
        raise InputError(
            f"{where}: both commas and semicolons could separate the cells. Add a header."
        )
    return best[2:]


def _csv_rows(path: str, lines: "peekable[Line]", separator: str) -> Iterator[Row]:
    """The spaces that a cell starts with are its own, unless an opening quote follows them."""
    own_space = re.compile(f'{re.escape(separator)} (?! *")')
    number = 0  # The line that the row starts on.
    texts = (text.removeprefix(_MARK) if line == number else text for line, text in lines)
    texts = (own_space.sub(separator + _KEPT_SPACE, separator + text)[1:] for text in texts)
    reader = csv.reader(texts, delimiter=separator, skipinitialspace=True, strict=True)
    while lines:
        number, before = lines.peek().number, reader.line_num
        try:
            yield number, [cell.replace(_KEPT_SPACE, " ") for cell in _next_row(reader)]
        except csv.Error as error:
            last = number + reader.line_num - before - 1
            reach = f", up to line {last}" if last > number else ""
            fault = (
                f"not valid CSV ({error}){reach}. A cell that opens with a double quote must close "
                "with one, and quotes inside it are doubled."
            )
            yield number, InputError(f"{place(path, number)}: {fault}")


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
            if text.count("\t") + 1 >= width:
                full_rows += 1
            if full_rows > 1:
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
    consume(lines, reader.line_num - 1)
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
