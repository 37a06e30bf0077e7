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
    # One field may name the columns of another, as in {"columns": [...], "data": [[...], ...]}.
    header_fields = [field for field in record.fields if field.key.text.lower() in _HEADERS]
    header = _header(header_fields[0].value) if len(header_fields) == 1 else None
    fields, is_header_used = [], False
    for field in record.fields:
        value = field.value
        if isinstance(value, Record):
            rows = _rows(value) if header else []
            if header and rows and len(rows[0].cells) == len(header.cells):
                value, is_header_used = Table(value.span, (), header, rows), True
            else:
                value = with_tables(value)
        fields.append(field._replace(value=value))
    if is_header_used:
        fields = [field for field in fields if field.span != header_fields[0].span]
    return record._replace(fields=fields)


def _header(value: object) -> Optional[Row]:
    """The header that a list of names gives, or a list of objects that each have a `name`."""
    if not isinstance(value, Record) or not value.is_list:
        return None
    names = []
    for item in value.fields:
        members = item.value.fields if isinstance(item.value, Record) else ()
        names.append(next((member for member in members if member.key.text == "name"), item))
    return _row(value.span, names)


def _row(span: Span, fields: Sequence[Field]) -> Optional[Row]:
    """The fields as a row, if there are any and all hold plain values."""
    cells = [field.value for field in fields if isinstance(field.value, Cell)]
    return Row(span, cells) if cells and len(cells) == len(fields) else None


def _lists(record: Record) -> list[Row]:
    """The record's values, if all are lists of plain values and have one length."""
    lists = []
    for _, _, value in record.fields:
        if not isinstance(value, Record) or not (value.is_list or _is_numbered(value)):
            return []
        row = _row(value.span, value.fields)
        if row is None:
            return []
        lists.append(row)
    return lists if len({len(row.cells) for row in lists}) == 1 else []


def _is_numbered(record: Record) -> bool:
    """Whether an object's keys are 0, 1, and so on, which is how pandas writes a column."""
    return all(field.key.text == str(number) for number, field in enumerate(record.fields))


def _rows(record: Record) -> list[Row]:
    """The rows of a list of lists."""
    return _lists(record) if record.is_list else []


def _of_rows(record: Record) -> Optional[Table]:
    """
    The table that a list of lists is.

    The first list is its header if it has a word above a figure, or three or more words alone.
    """
    rows = _rows(record)
    if len(rows) < 2 or len(rows[0].cells) < 2:
        return None
    names, values = rows[0].texts, rows[1].texts
    names_a_figure = any(
        not _has_digit(name) and _has_digit(value)
        for name, value in zip(names, values, strict=True)
    )
    is_all_words = len(names) > 2 and not any(map(_has_digit, names))
    return table_of(rows, has_header=names_a_figure or is_all_words)


def _of_columns(record: Record) -> Optional[Table]:
    """
    The table that an object of equally long lists is, with a list for each column.

    A column after the first must start with a figure. Lists of words alone may be unrelated, as
    pros and cons are.
    """
    columns = [] if record.is_list else _lists(record)
    if not columns or len(columns[0].cells) < 2:
        return None
    if not any(_has_digit(column.cells[0].text) for column in columns[1:]):
        return None
    keys = [field.key for field in record.fields]
    rows = zip(*(column.cells for column in columns), strict=True)
    return Table(record.span, (), _spanning(keys), [_spanning(cells) for cells in rows])


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _spanning(cells: Sequence[Cell]) -> Row:
    return Row(Span(cells[0].span.start, cells[-1].span.end), cells)
