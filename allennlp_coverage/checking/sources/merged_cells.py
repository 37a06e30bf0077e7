"""Tables whose cells span several rows or columns, as grids in which each value has its column."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Optional

from more_itertools import unique_justseen

from allennlp_coverage.checking.sources.records import NO_CELL, Cell, joined
from allennlp_coverage.common.errors import InputError

# A grid's size has a limit, since a few merged cells can fill any number of places.
MAX_PLACES = 2_000_000
# HTML's own limit on a `colspan`.
_WIDEST_CELL = 1000


@dataclass(frozen=True, eq=False)
class Merged:
    """
    A cell that fills some rows and columns. Cells are told apart by identity, not by their text.
    """

    cell: Cell
    rows: int = 1
    columns: int = 1
    is_header: bool = False


# Rows of one length. A merged cell stands in each place that it fills.
Grid = list[list[Merged]]

_EMPTY = Merged(NO_CELL)


def html_cell(cell: Cell, tag: str, rowspan: Optional[str], colspan: Optional[str]) -> Merged:
    """
    A cell of an HTML table, with its attributes taken as a browser takes them.

    `tag` is "td" or "th". `rowspan` and `colspan` are the attributes as they are written.
    """
    rows = _extent(rowspan) or MAX_PLACES  # 0 reaches the last row.
    columns = min(_extent(colspan), _WIDEST_CELL) or 1
    return Merged(cell, rows, columns, is_header=tag == "th")


def _extent(attribute: Optional[str]) -> int:
    text = (attribute or "").strip()
    return int(text) if text.isdecimal() else 1


def spread(rows: Sequence[Sequence[Merged]]) -> Grid:
    """The grid of rows that list each cell once. A cell starts at its row's next free place."""
    places: list[dict[int, Merged]] = [{} for _ in rows]
    count = 0
    for number, row in enumerate(rows):
        column = 0
        for merged in row:
            while column in places[number]:
                column += 1
            for below in places[number : number + merged.rows]:
                below.update(dict.fromkeys(range(column, column + merged.columns), merged))
                count += merged.columns
            check_places(count)
    width = max((max(row, default=-1) + 1 for row in places), default=0)
    check_places(width * len(rows))
    return [[row.get(column, _EMPTY) for column in range(width)] for row in places]


def check_places(count: int) -> None:
    """Refuses a grid with too many places."""
    if count > MAX_PLACES:
        raise InputError(f"a table has over {MAX_PLACES:,} cells, which is the limit.")


def plain_rows(grid: Grid) -> list[list[Cell]]:
    """
    The grid as rows of ordinary cells.

    A merged value is repeated in each of its places, but a title is not. A header of several rows
    becomes one, in which a column's name is all that stands above it, as in "2023 Revenue".
    """
    rows = []
    start, end = _header_rows(grid)
    for number, row in enumerate(grid):
        if number == start:
            rows.append([_joined(column) for column in zip(*grid[start:end], strict=True)])
        elif start < number < end:
            continue
        elif _is_title(row):
            rows.append([row[0].cell, *[NO_CELL] * (len(row) - 1)])
        else:
            rows.append([merged.cell for merged in row])
    return rows


def lacks_header(grid: Grid) -> bool:
    """Whether the grid is two columns of keys and values, with only the keys marked as headers."""
    first = next((row for row in grid if len(_filled(row)) > 1), [])
    return [merged.is_header for merged in first] == [True, False]


def _filled(row: Sequence[Merged]) -> list[Merged]:
    """The cells that have any text, each once."""
    return [merged for merged in unique_justseen(row) if merged.cell.text]


def _is_title(row: Sequence[Merged]) -> bool:
    """Whether only the row's first cell has any text."""
    return _filled(row) == list(row[:1])


def _header_rows(grid: Grid) -> tuple[int, int]:
    """The numbers of the header's first row, and of the row after the header."""
    full = (number for number, row in enumerate(grid) if _filled(row) and not _is_title(row))
    start = next(full, len(grid))
    end = start + 1
    while end < len(grid) - 1 and _continues_header(grid[end - 1], grid[end]):
        end += 1
    return start, end


def _continues_header(above: Sequence[Merged], row: Sequence[Merged]) -> bool:
    if not _filled(row) or _is_title(row):
        return False
    if all(each.is_header for each in (*_filled(above), *_filled(row))):
        return True
    # A row that divides a group of columns belongs to the header, unless it seems to be a record:
    # it has a first cell of its own, in a column that has a name.
    has_group = any(merged.columns > 1 for merged in _filled(above))
    is_record = row[0] is not above[0] and row[0].cell.text and above[0].cell.text
    return has_group and not is_record


def _joined(column: Sequence[Merged]) -> Cell:
    cells = [each.cell for each in _filled(column)]
    return joined(cells) if cells else column[0].cell
