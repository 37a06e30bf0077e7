"""Tables and records, whatever their file's format, with each cell's place in the source."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Union

from allennlp_coverage.text.markdown import said
from allennlp_coverage.text.sentences import Span


class Cell(NamedTuple):
    """A value or a key."""

    span: Span
    # Its characters, with markup `HIDDEN`. For a value, there are as many as the span has.
    shown: str

    @property
    def text(self) -> str:
        """Its words, without what is hidden."""
        return said(self.shown)

    def moved(self, offset: int) -> "Cell":
        """The same cell, `offset` characters further on."""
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
        """The same row, `offset` characters further on."""
        return Row(self.span.moved(offset), [cell.moved(offset) for cell in self.cells])


NO_HEADER = Row(Span(0, 0), ())


class Table(NamedTuple):
    """Rows under a header, which may be `NO_HEADER`. `titles` are the lone cells above it."""

    span: Span
    titles: Sequence[Cell]
    header: Row
    rows: Sequence[Row]

    def records(self) -> Iterator[Record]:
        """A record for each row, with a field for each column that has a name or a value."""
        keys = self.header.cells
        for row in self.rows:
            fields = []
            empty = Cell(Span(row.span.end, row.span.end), "")
            lacking = [empty] * (len(keys) - len(row.cells))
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


def joined(cells: Sequence[Cell]) -> Cell:
    """A column's name, made of the cells that stand above each other in its header."""
    span = Span(cells[0].span.start, cells[-1].span.end)
    return Cell(span, " ".join(cell.shown for cell in cells))
