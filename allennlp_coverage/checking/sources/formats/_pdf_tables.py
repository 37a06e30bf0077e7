"""The tables of a PDF's page, which has only lines and letters at their places."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, islice, pairwise
from typing import Any, NamedTuple, Optional

import regex

from allennlp_coverage.checking.sources.formats._pdf_page import Area, Block, Fragment, Page
from allennlp_coverage.checking.sources.formats.writing import markdown_table, written_cell
from allennlp_coverage.checking.sources.merged_cells import Grid, Merged
from allennlp_coverage.text.sentences import num_words

# In words. A longer cell is prose, and names no column.
_LONGEST_NAME = 6
# A table without lines needs so many cells, in rows that have several.
_FEWEST_CELLS = 6
# These are multiples of a line's height. The widest gap between two rows:
_WIDEST_GAP = 2.5
# The widest gap between two lines of one cell:
_WIDEST_LEADING = 0.7
# A lone cell that is taller is a heading, and ends the table:
_TALLEST_ROW = 1.1
_EMPTY = Merged(written_cell(""))
_FIGURE = regex.compile(r"\P{L}*\d\P{L}*")
# A list's bullet or number, which stands apart from its item as if it were a cell.
_LIST_MARK = regex.compile(r"\W|\(cid:\d+\)|\(?[1a][.)]?|[\d.]+\.\d?|\(?\w{1,2}[.)]")


def ruled_tables(drawn: Any, page: Page) -> Iterator[Block]:
    """The tables that pdfplumber finds on its page `drawn` by their lines, except mere frames."""
    # pdfplumber measures down from the page's top, and an `Area` up from its bottom.
    page_left, page_top = drawn.mediabox[0], drawn.mediabox[1] + drawn.height
    for table in drawn.find_tables():
        lefts = sorted({left for left, _, _, _ in table.cells})
        tops = sorted({top for _, top, _, _ in table.cells})
        if len(lefts) < 2 or len(tops) < 2:
            continue
        grid = [[_EMPTY] * len(lefts) for _ in tops]
        letters = []
        has_stacked_figures = False
        for left, top, right, bottom in table.cells:
            area = Area(left - page_left, page_top - bottom, right - page_left, page_top - top)
            cell_letters = list(filter(area.holds, page.letters))
            letters += cell_letters
            lines = [fragment.text for fragment in page.fragments(cell_letters)]
            if len(lines) > 1 and all(map(_FIGURE.fullmatch, lines)):
                has_stacked_figures = True
            rows = [number for number, edge in enumerate(tops) if top <= edge < bottom]
            columns = [number for number, edge in enumerate(lefts) if left <= edge < right]
            merged = Merged(written_cell(" ".join(lines)), len(rows), len(columns))
            for row in rows:
                grid[row][columns[0] : columns[-1] + 1] = [merged] * len(columns)
        # Several figures in a cell show that no lines divide the rows. `aligned_tables` reads that.
        if not has_stacked_figures:
            yield page.take(letters, markdown_table(grid))


class _Cell(NamedTuple):
    """A cell of a table without lines."""

    lines: list[Fragment]

    @property
    def area(self) -> Area:
        return Area.around(each.area for each in self.lines)

    @property
    def text(self) -> str:
        return " ".join(each.text for each in self.lines)


_Row = list[_Cell]


def aligned_tables(page: Page) -> Iterator[Block]:
    """The tables without lines: a row of short names, and rows that keep to its columns."""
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
    """
    Groups fragments into cells and rows, in the order in which they are drawn.

    A table is drawn cell by cell, so a column of prose beside it never enters its rows.
    """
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
    """Whether the area is that of the row's next cell."""
    before = _area(row)
    # A cell of several lines may start higher than those before it.
    is_level = before.bottom + area.height / 4 < area.top < before.top + 4 * area.height
    return is_level and area.left >= before.right


def _is_wrapped(fragment: Fragment, row: _Row) -> bool:
    """Whether the fragment is the next line of the row's last cell."""
    above, area = row[-1].lines[-1], fragment.area
    if abs(above.area.bottom - area.top) > _WIDEST_LEADING * area.height:
        return False
    if [cell for cell in row if cell.area.shares_columns(area)] != [row[-1]]:
        return False
    if len(row) == 1:  # It may as well start the next row, unless a sentence goes on in it.
        return fragment.text[:1].islower() and not above.text.endswith((".", ":"))
    return not (_FIGURE.fullmatch(above.text) and _FIGURE.fullmatch(fragment.text))


def _table(header: _Row, below: Iterable[_Row]) -> list[_Row]:
    """The rows of the table that starts with this header, or none if no table does."""
    if len(header) < 2 or any(map(_is_long, header)):
        return []
    if len(header) == 2 and _LIST_MARK.fullmatch(header[0].text):
        return []
    table, height = [header], _line_height(header)
    for row in below:
        gap = _area(table[-1]).bottom - _area(row).top
        if not -height < gap < _WIDEST_GAP * height or not _keeps_columns(row, table):
            break
        # A lone cell may head some rows. But two such are prose, and a tall one is a heading.
        if len(row) == 1 and (len(table[-1]) == 1 or _line_height(row) > _TALLEST_ROW * height):
            break
        table.append(row)
    while len(table[-1]) < 2:
        table.pop()
    num_cells = sum(len(row) for row in table if len(row) > 1)
    return table if len(table) > 1 and num_cells >= _FEWEST_CELLS else []


def _line_height(row: _Row) -> float:
    return row[0].lines[0].area.height


def _keeps_columns(row: _Row, table: Sequence[_Row]) -> bool:
    """Whether a row fits the columns of the table so far."""
    body = table[1:]
    columns = _columns(body or table)
    for cell in row:
        if sum(map(cell.area.shares_columns, columns)) > 1:
            return False
    # Only the first row may have two cells in one column, as quarters stand under their year.
    return not body or len(_columns([*body, row])) >= len(row)


def _grid(table: Sequence[_Row]) -> Grid:
    """The table as a grid. A cell fills each column that it reaches, or else the nearest."""
    columns = _columns(table)
    body_columns = _columns(table[1:])
    if len(body_columns) > len(columns):  # A name in the header stands over several.
        columns = body_columns
    grid: Grid = []
    for row in table:
        if len(row) == 1:  # It may be the title of another table, so an empty row marks a gap.
            grid.append([_EMPTY] * len(columns))
        grid_row = [_EMPTY] * len(columns)
        for cell in row:
            distances = [_distance(cell.area, column) for column in columns]
            places = [at for at, distance in enumerate(distances) if distance == min(distances)]
            # Two cells that fall into one column are joined.
            text = f"{grid_row[places[0]].cell.shown} {cell.text}"
            merged = Merged(written_cell(text), columns=len(places))
            grid_row[places[0] : places[-1] + 1] = [merged] * len(places)
        grid.append(grid_row)
    return grid


def _columns(rows: Sequence[_Row]) -> list[Area]:
    """The columns from left to right. Cells that stand above each other are in the same one."""
    columns: list[Area] = []
    for area in sorted(cell.area for row in rows for cell in row):
        if columns and area.shares_columns(columns[-1]):
            area = Area.around([columns.pop(), area])
        columns.append(area)
    most = max(map(len, rows))
    # Names at the left of their columns need not touch numbers at the right.
    while len(columns) > most and (name := _name_beside_its_column(columns, rows)) is not None:
        values = columns.pop(name + 1)
        columns[name] = Area.around([columns[name], values])
    return columns


def _name_beside_its_column(columns: Sequence[Area], rows: Sequence[_Row]) -> Optional[int]:
    """
    The number of a false column, which holds only the name of the column to its right.

    That happens where a name stands at the left, and its values at the right.
    """
    # For each column, the numbers of the rows that fill it.
    filled = [
        {n for n, row in enumerate(rows) if any(cell.area.shares_columns(column) for cell in row)}
        for column in columns
    ]
    for number, (left, right) in enumerate(pairwise(filled)):
        if left == {0} and 0 not in right:
            return number
    return None


def _is_long(cell: _Cell) -> bool:
    return num_words(cell.text) > _LONGEST_NAME


def _area(row: _Row) -> Area:
    return Area.around(cell.area for cell in row)


def _distance(area: Area, column: Area) -> float:
    """The gap between the two from left to right, which is 0 if they overlap."""
    return max(column.left - area.right, area.left - column.right, 0)
