"""The records of a table: finds its header, and names the cells of each row by it."""

import csv
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple, Optional

from more_itertools import consume, peekable, rstrip

from allennlp_coverage.common.errors import InputError, excerpt, place
from allennlp_coverage.common.notices import warn
from allennlp_coverage.tables.columns import Columns
from allennlp_coverage.tables.files import Line
from allennlp_coverage.tables.records import Record, bad_row, record_of
from allennlp_coverage.tables.separated import Row, next_row, separated_rows
from allennlp_coverage.tables.values import exact_text

MAX_LINES_ABOVE = 100

_SEPARATORS = "\t,;"


class Header(NamedTuple):
    """A table's header. A table without one has the names 0, 1, and so on."""

    line: int
    names: list[str]
    # A workbook's sheet has none.
    separator: str = ""


def read_table(path: str, lines: "peekable[Line]", columns: Columns) -> Iterator[Record]:
    """The records in a file's `lines`, whose cells are separated by tabs, commas or semicolons."""
    header = _find_header(path, lines, columns)
    rows = separated_rows(path, lines, header.separator, len(header.names))
    return table_records(path, header, rows, columns)


def table_records(
    path: str, header: Header, rows: Iterator[Row], columns: Columns
) -> Iterator[Record]:
    """
    A record for each of the `rows` below a `header`, except blank rows and repeats of the header.
    """
    places, _ = columns.locate(header.names, place(path, header.line))
    # The columns after these have no name. They may hold notes, which are ignored.
    num_named = len(list(rstrip(header.names, lambda name: not name)))
    texts = (*columns.required, "answers")
    last_text = next((field for field in texts if places.get(field) == num_named - 1), None)
    if columns.positions:  # Without a header, a title is a first row that lacks both texts.
        text_places = list(places.values())[: len(columns.required)]
        rows = itertools.dropwhile(partial(_is_empty_at, text_places), rows)

    has_warned = False
    for number, cells in rows:
        where = place(path, number)
        if isinstance(cells, InputError):
            yield bad_row(cells, columns, where)
            continue
        if not any(map(str.strip, cells[:num_named])):
            continue
        has_note = any(map(str.strip, cells[num_named:]))
        if len(cells) < num_named or has_note:
            if fault := _misdivision(cells, header, num_named, last_text):
                yield bad_row(InputError(f"{where}: {fault}"), columns, where)
                continue
            if not has_warned:
                has_warned = True
                warn(f"{where}: text in a column without a name is ignored, here and further on.")
        if not columns.repeats_header(cells, places):
            record = record_of(header.names, cells, columns, where)
            if "id" in record.values:
                record.values["id"] = exact_text(record.values["id"], "id", where).strip()
            yield record
        elif columns.is_header(cells) and columns.locate(cells, where)[0] != places:
            raise InputError(f"{where}: a second header, whose columns stand in another order.")


def _misdivision(
    cells: list[str], header: Header, num_named: int, last_text: Optional[str]
) -> Optional[str]:
    """
    What is wrong with a row that has too few cells, or text after the `num_named` columns. None if
    that text is only a note. `last_text` is the field of the last named column, if it is a text.
    """
    # A cell that starts with a space is the rest of a sentence, cut at its comma.
    seems_cut = len(cells) > len(header.names) or any(cell.startswith(" ") for cell in cells)
    if len(cells) < num_named or (seems_cut and header.separator):
        return (
            f"expected {num_named} cells, as in the header, but found {len(cells)}. A cell that "
            f"holds {header.separator!r} must be in double quotes."
        )
    first_unnamed = cells[num_named]
    if last_text and header.separator in (",", ";") and first_unnamed.strip():
        return (
            f"{excerpt(first_unnamed)} stands in a column without a name, and may be the rest "
            f"of the {last_text}. Name that column, or put the {last_text} in double quotes."
        )
    return None


def _is_empty_at(places: list[int], row: Row) -> bool:
    _, cells = row
    if isinstance(cells, InputError):
        return False
    return not any(cells[place].strip() for place in places if place < len(cells))


def _find_header(path: str, lines: "peekable[Line]", columns: Columns) -> Header:
    """Consumes the lines up to the first one that names the required columns, if there is one."""
    first = lines.peek()
    where = place(path, first.number)
    if not columns.positions:
        header = _first_header(itertools.islice(lines, MAX_LINES_ABOVE + 1), columns)
        if header is None:
            raise no_header(where, columns, first.text.rstrip())
        return header

    # These lines are only looked at, since without a header they are rows.
    top = lines[: MAX_LINES_ABOVE + 1]
    if header := _first_header(top, columns):
        consume(lines, sum(line.number <= header.line for line in top))
        return header
    separator, width = _find_separator(where, top, columns)
    return Header(first.number, columns.numbered(width), separator)


def _first_header(lines: Iterable[Line], columns: Columns) -> Optional[Header]:
    for number, text in lines:
        for separator in _SEPARATORS:
            with suppress(csv.Error):
                names = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
                if columns.is_header(names):
                    return Header(number, [name.strip() for name in names], separator)
    return None


def no_header(where: str, columns: Columns, found: object) -> InputError:
    """The error for a file that starts with `found`, and has no header."""
    return InputError(
        f"{where}: expected JSON records, or a header that names {columns.expected()} with tabs, "
        f"commas or semicolons between the names and at most {MAX_LINES_ABOVE} lines above it, but "
        f"found {excerpt(found)}. The reader's `columns` option sets other names, or positions "
        "from 0 for a table without a header."
    )


def _find_separator(where: str, top: list[Line], columns: Columns) -> tuple[str, int]:
    """
    The separator of a table without a header, and its number of columns.

    Tabs win if they give enough cells. Otherwise it is the one that gives the largest share of the
    `top` rows the same number of cells.
    """
    least = 1 + max(columns.positions[field] for field in columns.required)
    shares, widths = {}, {}
    for separator in _SEPARATORS:
        counts = _count_widths(top, separator)
        for width, count in counts.most_common(1):
            if width >= least:
                shares[separator], widths[separator] = count / counts.total(), width
    if not shares:
        raise InputError(
            f"{where}: the `columns` option needs {least} cells in a row, with tabs, commas or "
            f"semicolons between them, but found {excerpt(top[0].text.rstrip())}."
        )
    if "\t" in shares:
        return "\t", widths["\t"]
    if shares.get(",") == shares.get(";"):
        raise InputError(
            f"{where}: both commas and semicolons could separate the cells. Add a header."
        )
    best = max(shares, key=shares.__getitem__)
    return best, widths[best]


def _count_widths(lines: list[Line], separator: str) -> Counter[int]:
    """How many filled rows have each number of cells. It is empty if they are no valid CSV."""
    texts = [line.text for line in lines]
    if separator == "\t":
        rows = [text.split("\t") for text in texts]
    else:
        reader = csv.reader(texts, delimiter=separator, skipinitialspace=True)
        rows = []
        try:
            while reader.line_num < len(texts):
                rows.append(next_row(reader))
        except csv.Error:
            return Counter()
    return Counter(len(row) for row in rows if "".join(row).strip())
