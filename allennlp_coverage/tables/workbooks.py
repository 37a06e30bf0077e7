"""A sheet of an Excel workbook, read row by row like any other table."""

import warnings
import zipfile
import zlib
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Optional

from more_itertools import consume, peekable

from allennlp_coverage.common.errors import InputError, excerpt, place
from allennlp_coverage.tables.columns import Columns
from allennlp_coverage.tables.delimited import MAX_LINES_ABOVE, Header, no_header, table_records
from allennlp_coverage.tables.files import locate
from allennlp_coverage.tables.records import Record
from allennlp_coverage.tables.separated import Row
from allennlp_coverage.tables.values import Formatted

if TYPE_CHECKING:
    from openpyxl import Workbook

# A full sheet of a million pairs has about half of this. Its texts are all held in memory.
MAX_UNPACKED_BYTES = 1_000_000_000
# The most that a workbook may grow by unpacking. No table of texts packs this well.
MAX_PACKING = 200
# Up to this unpacked size, it may grow by any factor.
ANY_PACKING_BYTES = 100_000_000

_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, SyntaxError, ValueError)
NO_VALUE = "a formula with no stored value. Open the workbook in a spreadsheet, and save it again."

# Rows, each with its number.
_Rows = Generator[tuple[int, Any], None, None]


class _Valueless(str):
    """
    A cell that has no value to read. Its text is the cell's error, such as #N/A.

    Without a text, the cell is either blank or a formula that was never calculated.
    """


def read_workbook(path: str, columns: Columns) -> Iterator[Record]:
    """The records of the sheet that `book.xlsx!Name` names, or else of the only filled sheet."""
    file, name = locate(path)
    try:
        _check_size(path, file)
        with _opened(file, values=True) as book:
            title = _choose_sheet(path, book, name)
            with closing(_rows(book, title)) as rows, closing(_formulas(file, title)) as formulas:
                yield from _records(path, peekable(rows), columns, formulas)
    except _DAMAGED as error:
        raise InputError(f"{path}: cannot be read as an Excel workbook: {error}") from None


def _records(
    path: str, rows: "peekable[Any]", columns: Columns, formulas: _Rows
) -> Iterator[Record]:
    header = _find_header(path, rows, columns)
    places, _ = columns.locate(header.names, place(path, header.line))

    def checked_rows() -> Iterator[Row]:
        for number, cells in rows:
            cells += [""] * (len(header.names) - len(cells))
            faulty = _first_faulty(number, cells, places.values(), formulas)
            if faulty is None:
                yield number, cells
                continue
            held = f"the error {cells[faulty]}." if cells[faulty] else NO_VALUE
            fault = f"the column {header.names[faulty]!r} holds {held}"
            yield number, InputError(f"{place(path, number)}: {fault}")

    return table_records(path, header, checked_rows(), columns)


def _find_header(path: str, rows: "peekable[Any]", columns: Columns) -> Header:
    """Consumes the rows up to the first one that names the required columns, if there is one."""
    top = rows[: MAX_LINES_ABOVE + 1]
    for count, (number, cells) in enumerate(top, start=1):
        if columns.is_header(cells):
            consume(rows, count)
            return Header(number, [name.strip() for name in cells])
    first_number, first_cells = top[0]
    if not columns.positions:
        raise no_header(place(path, first_number), columns, first_cells)
    width = max(len(cells) for _, cells in top)
    return Header(first_number, columns.numbered(width))


def _first_faulty(
    number: int, cells: list[str], needed: Iterable[int], formulas: _Rows
) -> Optional[int]:
    """The first of a row's `needed` columns that holds an error, or a formula without a value."""
    valueless = [column for column in needed if isinstance(cells[column], _Valueless)]
    if not valueless:
        return None
    written = next(row for row_number, row in formulas if row_number == number)
    for column in valueless:
        if cells[column] or written[column] is not None:
            return column
    return None


def _rows(book: "Workbook", title: str) -> _Rows:
    """The rows that hold anything, by their numbers, as texts."""
    book[title].reset_dimensions()  # Some programs write wrong ones, and rows would be lost.
    for number, row in enumerate(book[title].iter_rows(), start=1):
        cells = list(map(_text, row))
        if any(cell or isinstance(cell, _Valueless) for cell in cells):
            yield number, cells


def _text(cell: Any) -> str:
    """What a spreadsheet shows, as far as that does not depend on its language."""
    from openpyxl.cell.read_only import EMPTY_CELL
    from openpyxl.utils.escape import unescape

    value = cell.value
    if cell is EMPTY_CELL:
        return ""
    is_error = cell.data_type == "e"
    is_missing_number = value is None and cell.data_type == "n"
    if is_error or is_missing_number:
        return _Valueless(value or "")
    if value is None or isinstance(value, str):
        return unescape(value or "")
    if isinstance(value, bool):
        return str(value).upper()
    style = cell.number_format or "General"
    if isinstance(value, (int, float)) and style.lower() in ("general", "@"):
        return str(value) if isinstance(value, int) else f"{value:.15g}"
    if isinstance(value, int) and set(style) == {"0"}:
        sign = "-" if value < 0 else ""
        return sign + str(abs(value)).zfill(len(style))
    formatted = Formatted(value)
    formatted.cell, formatted.number_format = cell.coordinate, style
    return formatted


def _formulas(file: Path, title: str) -> _Rows:
    """The sheet's rows with formulas in place of values. The file is opened again, on demand."""
    with _opened(file, values=False) as book:
        book[title].reset_dimensions()
        yield from enumerate(book[title].iter_rows(values_only=True), start=1)


@contextmanager
def _opened(file: Path, values: bool) -> Iterator["Workbook"]:
    import openpyxl

    # It is opened as a stream, since the name of a cached download has no suffix.
    with file.open("rb") as stream:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They are about styles.
            book = openpyxl.load_workbook(stream, read_only=True, data_only=values)
        yield book


def _check_size(path: str, file: Path) -> None:
    with zipfile.ZipFile(file) as archive:
        size = sum(member.file_size for member in archive.infolist())
    plausible = max(ANY_PACKING_BYTES, MAX_PACKING * file.stat().st_size)
    limit = min(plausible, MAX_UNPACKED_BYTES)
    if size > limit:
        raise InputError(
            f"{path}: unpacked, the workbook has {size:,} bytes, and the limit for it is "
            f"{limit:,}. Save the sheet as CSV, which may have any size."
        )


def _choose_sheet(path: str, book: "Workbook", name: Optional[str]) -> str:
    titles = [sheet.title for sheet in book.worksheets if _is_filled(book, sheet.title)]
    chosen = [title for title in titles if name is None or title.lower() == name.lower()]
    if not titles:
        raise InputError(f"{path}: the workbook is empty.")
    if len(chosen) != 1:
        raise InputError(
            f"{path}: the workbook's sheets are {excerpt(titles, 1000)}. Name one, as in "
            f"{excerpt('book.xlsx!' + titles[0])}."
        )
    return chosen[0]


def _is_filled(book: "Workbook", title: str) -> bool:
    return any(any(cells) for _, cells in _rows(book, title))
