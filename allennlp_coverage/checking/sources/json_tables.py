"""The tables that tools write as JSON lists, with the columns' names apart from the values."""

from collections.abc import Sequence
from typing import Optional, Union

from allennlp_coverage.checking.sources.headers import table_of
from allennlp_coverage.checking.sources.records import Cell, Field, Record, Row, Table
from allennlp_coverage.text.sentences import Span

# The keys under which pandas, databases and spreadsheets give the names of the columns.
_HEADERS = ("columns", "column_names", "columnnames", "cols", "header", "headers", "fields")


def with_tables(record: Record) -> Union[Record, Table]:
    """The record, in which each table that is written as lists is a `Table`."""
    if table := _of_rows(record) or _of_columns(record):
        return table
    headers = [field for field in record.fields if field.key.text.lower() in _HEADERS]
    header = _header(headers[0].value) if len(headers) == 1 else None
    fields, is_header_read = [], False
    for field in record.fields:
        if isinstance(field.value, Record):
            inner = field.value
            rows = _rows(inner) if header else []
            if header and rows and len(rows[0].cells) == len(header.cells):
                field = field._replace(value=Table(inner.span, (), header, rows))
                is_header_read = True
            else:
                field = field._replace(value=with_tables(inner))
        fields.append(field)
    if is_header_read:
        fields = [field for field in fields if field.span != headers[0].span]
    return record._replace(fields=fields)


def _header(value: object) -> Optional[Row]:
    """A list of names, or of objects that each have a `name`."""
    if not isinstance(value, Record) or not value.is_list:
        return None
    names = []
    for item in value.fields:
        inner = item.value.fields if isinstance(item.value, Record) else ()
        names.append(next((each for each in inner if each.key.text == "name"), item))
    return _row(value.span, names)


def _row(span: Span, fields: Sequence[Field]) -> Optional[Row]:
    cells = [field.value for field in fields if isinstance(field.value, Cell)]
    return Row(span, cells) if cells and len(cells) == len(fields) else None


def _lists(record: Record) -> list[Row]:
    """The record's values, if all are lists of plain values."""
    rows = []
    for _, _, value in record.fields:
        is_list = isinstance(value, Record) and (value.is_list or _is_numbered(value))
        row = _row(value.span, value.fields) if isinstance(value, Record) and is_list else None
        if row is None:
            return []
        rows.append(row)
    return rows


def _is_numbered(record: Record) -> bool:
    """pandas writes a column as an object, whose keys are the rows' numbers."""
    return all(field.key.text == str(number) for number, field in enumerate(record.fields))


def _rows(record: Record) -> list[Row]:
    """The lists within a list, if they have one length."""
    rows = _lists(record) if record.is_list else []
    return rows if len({len(row.cells) for row in rows}) == 1 else []


def _of_rows(record: Record) -> Optional[Table]:
    """A list of lists. The first is the header if it names figures, or three columns in words."""
    rows = _rows(record)
    if len(rows) < 2 or len(rows[0].cells) < 2:
        return None
    names = rows[0].texts
    in_words = [not any(map(str.isdigit, name)) for name in names]
    has_figures = [any(map(str.isdigit, text)) for text in rows[1].texts]
    names_figures = any(a and b for a, b in zip(in_words, has_figures, strict=True))
    return table_of(rows, has_header=names_figures or (all(in_words) and len(names) > 2))


def _of_columns(record: Record) -> Optional[Table]:
    """
    An object of lists of one length, of which a later one has figures. Without any, they may be
    unrelated, as pros and cons are.
    """
    columns = [] if record.is_list else _lists(record)
    if len({len(each.cells) for each in columns}) != 1 or len(columns[0].cells) < 2:
        return None
    if not any(character.isdigit() for each in columns[1:] for character in each.cells[0].text):
        return None
    keys = [field.key for field in record.fields]
    rows = zip(*(each.cells for each in columns), strict=True)
    return Table(record.span, (), _spanning(keys), [_spanning(cells) for cells in rows])


def _spanning(cells: Sequence[Cell]) -> Row:
    return Row(Span(cells[0].span.start, cells[-1].span.end), cells)
