"""Tables and records, whatever their file's format, with each cell's place in the source."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, Union

import regex

from allennlp_coverage.text.markdown import said
from allennlp_coverage.text.sentences import Span

# A year is left out, since it may well name a column.
_AMOUNT = regex.compile(r"(?!(?:19|20)\d\d\b)[-+(]?\p{Sc}? ?\d[\d.,' ]*(?:[%)\p{Sc}]|\p{L}{1,6})?")


class Cell(NamedTuple):
    """A value or a key. `shown` has its span's length: quotes, escapes and markup are `HIDDEN`."""

    span: Span
    shown: str

    @property
    def text(self) -> str:
        return said(self.shown)

    def moved(self, offset: int) -> "Cell":
        return Cell(self.span.moved(offset), self.shown)


NO_CELL = Cell(Span(0, 0), "")


class Field(NamedTuple):
    """A value with its key. The span takes in the key only where that stands beside the value."""

    span: Span
    key: Cell
    value: Union[Cell, "Record", "Table"]


class Record(NamedTuple):
    """A JSON object or a table's row. A JSON list is a record whose keys are `NO_CELL`."""

    span: Span
    fields: Sequence[Field]

    @property
    def is_list(self) -> bool:
        return all(field.key == NO_CELL for field in self.fields)


class Row(NamedTuple):
    """A line of a table, with its empty cells."""

    span: Span
    cells: Sequence[Cell]

    @property
    def texts(self) -> list[str]:
        return [cell.text for cell in self.cells]

    @property
    def filled(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.text]

    def moved(self, offset: int) -> "Row":
        return Row(self.span.moved(offset), [cell.moved(offset) for cell in self.cells])


NO_HEADER = Row(Span(0, 0), ())


class Table(NamedTuple):
    """Rows under a header, which may be `NO_HEADER`. `titles` are the lone cells above it."""

    span: Span
    titles: Sequence[Cell]
    header: Row
    rows: Sequence[Row]

    def records(self) -> Iterator[Record]:
        """One for each row, with a field for each column that has a name or a value."""
        keys = self.header.cells
        for row in self.rows:
            fields = []
            lacking = [Cell(Span(row.span.end, row.span.end), "")] * (len(keys) - len(row.cells))
            for column, cell in enumerate([*row.cells, *lacking]):
                key = keys[column] if column < len(keys) else NO_CELL
                if cell.text or key.text:
                    fields.append(Field(cell.span, key, cell))
            yield Record(row.span, fields)

    def moved(self, offset: int) -> "Table":
        """The same table in a longer text, in which its own starts at `offset`."""
        titles = [title.moved(offset) for title in self.titles]
        rows = [row.moved(offset) for row in self.rows]
        return Table(self.span.moved(offset), titles, self.header.moved(offset), rows)


def tables_of(rows: Sequence[Row], has_header: bool = True) -> list[Table]:
    """A sheet may have several tables below each other, with an empty row between them."""
    starts, gap, last = [0], None, None
    fuller = [place for place, row in enumerate(rows) if len(row.filled) > 1]
    following = dict(pairwise(fuller))
    for place, row in enumerate(rows):
        if not row.filled:
            gap = place
        elif place in following:
            if gap and last and _is_new_header(row, last, rows[following[place]]):
                starts.append(gap)
            gap, last = None, row
    return [table_of(rows[a:b], has_header) for a, b in pairwise([*starts, len(rows)])]


def _is_new_header(row: Row, above: Row, below: Row) -> bool:
    """Whether it has only names, between two rows with amounts."""
    names = [cell.text for cell in row.filled]
    if len({*names}) < len(names) or _amounts(row) or not _amounts(above):
        return False
    columns = _amounts(below)
    return bool(columns) and all(any(row.texts[at : at + 1]) for at in columns)


def _amounts(row: Row) -> list[int]:
    return [column for column, text in enumerate(row.texts) if _AMOUNT.fullmatch(text)]


def table_of(rows: Sequence[Row], has_header: bool = True) -> Table:
    """
    The table that the rows make. Empty rows and repeats of the header are left out.

    Rows with one cell above the first fuller row are titles, and that fuller row is the header.
    """
    span = Span(rows[0].span.start, rows[-1].span.end)
    rows = [row for row in rows if row.filled]
    first = next((place for place, row in enumerate(rows) if len(row.filled) > 1), None)
    if first is None or not has_header or _is_key_and_value(rows[first]):
        return Table(span, (), NO_HEADER, rows)
    if first and _has_empty_corner(rows[first - 1], rows[first]):
        first -= 1
    header, names = rows[first], rows[first].texts
    body = [row for row in rows[first + 1 :] if row.texts != names]
    titles = [row.filled[0] for row in rows[:first]]
    return Table(span, titles, header, body) if body else Table(span, titles, NO_HEADER, [header])


def _is_key_and_value(row: Row) -> bool:
    """Whether a table of two columns starts without a header, as with "Price" and "$120"."""
    return len(row.cells) == 2 and (_amounts(row) == [1] or row.texts[0].endswith(":"))


def _has_empty_corner(row: Row, below: Row) -> bool:
    """Whether a row with one cell is the header of two columns, of which the first has no name."""
    return len(below.filled) == 2 and row.texts[:1] == [""] and below.texts[0] != ""
