"""A sheet of an Excel workbook, read row by row like any other table."""

import warnings
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Optional

from more_itertools import consume, peekable

from allennlp_coverage.common.errors import InputError, excerpt, place
from allennlp_coverage.tables.columns import Columns
from allennlp_coverage.tables.delimited import MAX_LINES_ABOVE, Row, named_cells, no_header
from allennlp_coverage.tables.files import locate
from allennlp_coverage.tables.records import Record
from allennlp_coverage.tables.values import Formatted

if TYPE_CHECKING:
    from openpyxl import Workbook

# A full sheet of a million pairs has about half of this. Its texts are all held in memory.
MAX_UNPACKED_BYTES = 1_000_000_000
# No table of texts packs this well, so a larger ratio is refused beyond a tenth of that size.
MAX_PACKING = 200

_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, SyntaxError, ValueError)
NO_VALUE = "a formula with no stored value. Open the workbook in a spreadsheet, and save it again."

# Each with its number.
_Rows = Generator[tuple[int, Any], None, None]


class _Valueless(str):
    """Stands for a cell that has no value to read, and says why."""


def read_workbook(path: str, columns: Columns) -> Iterator[Record]:
    """`book.xlsx!Name` names a sheet. Without a name, one sheet alone may hold anything."""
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
    top = rows[: MAX_LINES_ABOVE + 1]
    found = next((index for index, (_, cells) in enumerate(top) if columns.is_header(cells)), None)
    if found is not None:
        first, header = top[found][0], [name.strip() for name in top[found][1]]
        consume(rows, found + 1)
    elif columns.positions:
        first, header = top[0][0], columns.numbered(max(len(cells) for _, cells in top))
    else:
        raise no_header(place(path, top[0][0]), columns, top[0][1])
    needed = columns.locate(header, place(path, first))[0].values()

    def checked() -> Iterator[Row]:
        for number, cells in rows:
            cells += [""] * (len(header) - len(cells))
            valueless = [index for index in needed if isinstance(cells[index], _Valueless)]
            written = next(row for at, row in formulas if at == number) if valueless else ()
            faulty = [index for index in valueless if cells[index] or written[index] is not None]
            if not faulty:
                yield number, cells
                continue
            held = f"the error {cells[faulty[0]]}." if cells[faulty[0]] else NO_VALUE
            fault = f"the column {header[faulty[0]]!r} holds {held}"
            yield number, InputError(f"{place(path, number)}: {fault}")

    return named_cells(path, first, header, checked(), columns)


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
    if cell.data_type == "e" or (value is None and cell.data_type == "n"):
        return _Valueless(value or "")
    if value is None or isinstance(value, str):
        return unescape(value or "")
    if isinstance(value, bool):
        return str(value).upper()
    style = cell.number_format or "General"
    if isinstance(value, (int, float)) and style.lower() in ("general", "@"):
        return str(value) if isinstance(value, int) else f"{value:.15g}"
    if isinstance(value, int) and set(style) == {"0"}:
        return str(value).zfill(len(style) + (value < 0))
    found = Formatted(value)
    found.cell, found.number_format = cell.coordinate, style
    return found


def _formulas(file: Path, title: str) -> _Rows:
    """openpyxl gives a sheet's values or its formulas. This reads the latter, on demand."""
    with _opened(file, values=False) as book:
        book[title].reset_dimensions()
        yield from enumerate(book[title].iter_rows(values_only=True), start=1)


@contextmanager
def _opened(file: Path, values: bool) -> Iterator["Workbook"]:
    import openpyxl

    # By a stream, since the name of a cached download has no suffix.
    with file.open("rb") as stream:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They are about styles.
            book = openpyxl.load_workbook(stream, read_only=True, data_only=values)
        yield book


def _check_size(path: str, file: Path) -> None:
    with zipfile.ZipFile(file) as archive:
        size = sum(member.file_size for member in archive.infolist())
    limit = min(
        MAX_UNPACKED_BYTES, max(MAX_UNPACKED_BYTES // 10, MAX_PACKING * file.stat().st_size)
    )
    if size > limit:
        raise InputError(
            f"{path}: unpacked, the workbook has {size:,} bytes, and the limit for it is "
            f"{limit:,}. Save the sheet as CSV, which may have any size."
        )


def _choose_sheet(path: str, book: "Workbook", name: Optional[str]) -> str:
    titles = [sheet.title for sheet in book.worksheets]
    titles = [title for title in titles if any(any(cells) for _, cells in _rows(book, title))]
    chosen = [title for title in titles if name is None or title.lower() == name.lower()]
    if not titles:
        raise InputError(f"{path}: the workbook is empty.")
    if len(chosen) != 1:
        raise InputError(
            f"{path}: the workbook's sheets are {excerpt(titles, 1000)}. Name one, as in "
            f"{excerpt('book.xlsx!' + titles[0])}."
        )
    return chosen[0]
