"""Tables whose cells span several rows or columns, as grids in which each value has its column."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Optional

from more_itertools import unique_justseen

from allennlp_coverage.checking.sources.records import NO_CELL, Cell, joined
from allennlp_coverage.common.errors import InputError

# A few merged cells can stand for any number of places.
MAX_PLACES = 2_000_000


@dataclass(frozen=True, eq=False)
class Merged:
    """A cell that fills so many rows and columns. Two with the same text are still two."""

    cell: Cell
    rows: int = 1
    columns: int = 1
    is_header: bool = False


Grid = list[list[Merged]]

_EMPTY = Merged(NO_CELL)


def html_cell(cell: Cell, tag: str, rowspan: Optional[str], colspan: Optional[str]) -> Merged:
    """As a browser takes the attributes: a `rowspan` of 0 reaches the last row."""
    rows, columns = (
        int(given) if (given := (each or "").strip()).isdecimal() else 1
        for each in (rowspan, colspan)
    )
    return Merged(cell, rows or MAX_PLACES, min(columns, 1000) or 1, tag == "th")


def spread(rows: Sequence[Sequence[Merged]]) -> Grid:
    """Each cell takes the next free place of its row, and stands in all that it fills."""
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
    if count > MAX_PLACES:
        raise InputError(f"a table has over {MAX_PLACES:,} cells, which is the limit.")


def plain_rows(grid: Grid) -> list[list[Cell]]:
    """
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
            rows.append([each.cell for each in row])
    return rows


def lacks_header(grid: Grid) -> bool:
    """Whether it is two columns of keys and values, of which only the keys are marked as such."""
    pairs = [row for row in grid if len(_filled(row)) > 1]
    return bool(pairs) and [each.is_header for each in pairs[0]] == [True, False]


def _filled(row: Sequence[Merged]) -> list[Merged]:
    return [each for each in unique_justseen(row) if each.cell.text]


def _is_title(row: Sequence[Merged]) -> bool:
    return _filled(row) == list(row[:1])


def _header_rows(grid: Grid) -> tuple[int, int]:
    """The numbers of its first row and of the row after it."""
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
    # It divides a group of columns, and is no record, since it has no name of its own.
    has_group = any(each.columns > 1 for each in _filled(above))
    return has_group and (row[0] is above[0] or not (row[0].cell.text and above[0].cell.text))


def _joined(column: Sequence[Merged]) -> Cell:
    cells = [each.cell for each in _filled(column)]
    return joined(cells) if cells else column[0].cell
