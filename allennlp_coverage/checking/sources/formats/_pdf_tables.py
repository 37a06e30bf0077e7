"""The tables of a PDF's page, which has only lines and letters at their places."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, islice, pairwise
from typing import Any, NamedTuple, Optional

import regex

from allennlp_coverage.checking.sources.formats._pdf_page import Area, Block, Fragment, Page
from allennlp_coverage.checking.sources.formats.writing import markdown_table, written_cell
from allennlp_coverage.checking.sources.merged_cells import Grid, Merged
from allennlp_coverage.text.sentences import num_words

# In words.
_LONGEST_NAME = 6
# In lines of text: between two rows, and between two lines of a cell.
_WIDEST_GAP, _WIDEST_LEADING = 2.5, 0.7
_EMPTY = Merged(written_cell(""))
_FIGURE = regex.compile(r"\P{L}*\d\P{L}*")
_LIST_MARK = regex.compile(r"\W|\(cid:\d+\)|\(?[1a][.)]?|[\d.]+\.\d?|\(?\w{1,2}[.)]")


def ruled_tables(drawn: Any, page: Page) -> Iterator[Block]:
    """Those that pdfplumber finds by their lines, unless these are only a frame."""
    left, top = drawn.mediabox[0], drawn.mediabox[1] + drawn.height
    for found in drawn.find_tables():
        lefts, tops = (sorted({box[side] for box in found.cells}) for side in (0, 1))
        if len(lefts) < 2 or len(tops) < 2:
            continue
        grid, letters, has_stacked_rows = [[_EMPTY] * len(lefts) for _ in tops], [], False
        for box in found.cells:
            area = Area(box[0] - left, top - box[3], box[2] - left, top - box[1])
            letters += (own := list(filter(area.holds, page.letters)))
            lines = [each.text for each in page.fragments(own)]
            has_stacked_rows |= len(lines) > 1 and all(map(_FIGURE.fullmatch, lines))
            rows = [number for number, at in enumerate(tops) if box[1] <= at < box[3]]
            columns = [number for number, at in enumerate(lefts) if box[0] <= at < box[2]]
            merged = Merged(written_cell(" ".join(lines)), len(rows), len(columns))
            for row in rows:
                grid[row][columns[0] : columns[-1] + 1] = [merged] * len(columns)
        # Without lines between its rows, it is read as one without any.
        if not has_stacked_rows:
            yield page.take(letters, markdown_table(grid))


class _Cell(NamedTuple):
    lines: list[Fragment]

    @property
    def area(self) -> Area:
        return Area.around(each.area for each in self.lines)

    @property
    def text(self) -> str:
        return " ".join(each.text for each in self.lines)


_Row = list[_Cell]


def aligned_tables(page: Page) -> Iterator[Block]:
    """Those without lines: a row of short names, and rows below it that keep to its columns."""
    rows, start = _rows(page.fragments(page.letters)), 0
    while start < len(rows):
        # The end of a column of prose may be level with the header.
        header = list(dropwhile(_is_long, rows[start]))
        table = _table(header, islice(rows, start + 1, None))
        if table:
            lines = [line for row in table for cell in row for line in cell.lines]
            letters = [letter for line in lines for letter in line.letters]
            yield page.take(letters, markdown_table(_grid(table)))
        start += len(table) or 1


def _rows(fragments: Sequence[Fragment]) -> list[_Row]:
    """A table is drawn cell by cell, so a column of prose beside it never enters its rows."""
    rows: list[_Row] = []
    for fragment in fragments:
        if rows and _is_beside(fragment.area, rows[-1]):
            rows[-1].append(_Cell([fragment]))
        elif rows and _is_wrapped(fragment, rows[-1]):
            rows[-1][-1].lines.append(fragment)
        else:
            rows.append([_Cell([fragment])])
    return rows


def _is_beside(area: Area, row: _Row) -> bool:
    """A cell of several lines may start higher than those before it."""
    before = _area(row)
    is_level = before.bottom + area.height / 4 < area.top < before.top + 4 * area.height
    return is_level and area.left >= before.right


def _is_wrapped(fragment: Fragment, row: _Row) -> bool:
    """Whether it is the next line of the row's last cell."""
    above, area = row[-1].lines[-1], fragment.area
    if abs(above.area.bottom - area.top) > _WIDEST_LEADING * area.height:
        return False
    if [cell for cell in row if cell.area.shares_columns(area)] != [row[-1]]:
        return False
    if len(row) == 1:
        return fragment.text[:1].islower() and not above.text.endswith((".", ":"))
    return not (_FIGURE.fullmatch(above.text) and _FIGURE.fullmatch(fragment.text))


def _table(header: _Row, below: Iterable[_Row]) -> list[_Row]:
    """With its header. It is empty unless there are six cells, in rows of several."""
    if len(header) < 2 or any(map(_is_long, header)):
        return []
    if len(header) == 2 and _LIST_MARK.fullmatch(header[0].text):
        return []
    table, height = [header], header[0].lines[0].area.height
    for row in below:
        gap = _area(table[-1]).bottom - _area(row).top
        if not -height < gap < _WIDEST_GAP * height or not _keeps_columns(row, table):
            break
        if len(row) == 1 and (len(table[-1]) == 1 or row[0].lines[0].area.height > 1.1 * height):
            break
        table.append(row)
    while len(table[-1]) < 2:
        table.pop()
    return table if len(table) > 1 and sum(len(row) for row in table if row[1:]) >= 6 else []


def _keeps_columns(row: _Row, table: Sequence[_Row]) -> bool:
    """The first row below the header may divide that one's columns, as quarters do a year."""
    columns = _columns(table[1:] or table)
    counts = [sum(map(cell.area.shares_columns, columns)) for cell in row]
    return max(counts) <= 1 and (len(table) == 1 or len(_columns([*table[1:], row])) >= len(row))


def _grid(table: Sequence[_Row]) -> Grid:
    """A name stands over each column that it reaches, or else over the nearest."""
    columns = _columns(table)
    if len(below := _columns(table[1:])) > len(columns):
        columns = below
    grid: Grid = []
    for row in table:
        if len(row) == 1:  # It may be the title of another table.
            grid.append([_EMPTY] * len(columns))
        grid.append([_EMPTY] * len(columns))
        for cell in row:
            distances = [_distance(cell.area, column) for column in columns]
            places = [at for at, distance in enumerate(distances) if distance == min(distances)]
            text = f"{grid[-1][places[0]].cell.shown} {cell.text}"
            merged = Merged(written_cell(text), columns=len(places))
            grid[-1][places[0] : places[-1] + 1] = [merged] * len(places)
    return grid


def _columns(rows: Sequence[_Row]) -> list[Area]:
    """From left to right. Cells that stand above each other are in the same one."""
    columns: list[Area] = []
    for area in sorted(cell.area for row in rows for cell in row):
        if columns and area.shares_columns(columns[-1]):
            area = Area.around([columns.pop(), area])
        columns.append(area)
    most = max(map(len, rows))
    # Names at the left of their columns need not touch numbers at the right.
    while len(columns) > most and (pair := _exclusive_neighbours(columns, rows)) is not None:
        columns[pair : pair + 2] = [Area.around(columns[pair : pair + 2])]
    return columns


def _exclusive_neighbours(columns: Sequence[Area], rows: Sequence[_Row]) -> Optional[int]:
    """The first of two columns of which one has only the first row's cell, and the other none."""
    filled = [
        {n for n, row in enumerate(rows) if any(cell.area.shares_columns(column) for cell in row)}
        for column in columns
    ]
    pairs = enumerate(pairwise(filled))
    return next((at for at, (left, right) in pairs if left == {0} and 0 not in right), None)


def _is_long(cell: _Cell) -> bool:
    return num_words(cell.text) > _LONGEST_NAME


def _area(row: _Row) -> Area:
    return Area.around(cell.area for cell in row)


def _distance(area: Area, column: Area) -> float:
    return max(column.left - area.right, area.left - column.right, 0)
