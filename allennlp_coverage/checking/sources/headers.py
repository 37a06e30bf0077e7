"""Finds the titles and the header among rows that do not say which they are."""

from collections.abc import Sequence
from itertools import zip_longest

import regex

from allennlp_coverage.checking.sources.records import NO_CELL, NO_HEADER, Cell, Row, Table, joined
from allennlp_coverage.text.sentences import Span

# A figure, perhaps with a sign or a unit. A year is left out, since it may well name a column.
_AMOUNT = regex.compile(r"(?!(?:19|20)\d\d\b)[-+(]?\p{Sc}? ?\d[\d.,' ]*(?:[%)\p{Sc}]|\p{L}{1,6})?")


def tables_of(rows: Sequence[Row], has_header: bool = True) -> list[Table]:
    """The tables among some rows. A new one starts at an empty row that a new header follows."""
    full = [number for number, row in enumerate(rows) if len(row.filled) > 1]
    starts = [0]
    for above, number, below in zip(full, full[1:], full[2:], strict=False):
        gaps = [between for between in range(above + 1, number) if not rows[between].filled]
        if gaps and _is_new_header(rows[number], rows[above], rows[below]):
            starts.append(gaps[-1])
    ends = [*starts[1:], len(rows)]
    return [table_of(rows[start:end], has_header) for start, end in zip(starts, ends, strict=True)]


def _is_new_header(row: Row, above: Row, below: Row) -> bool:
    """
    Whether a row starts a new table.

    It does if its cells all differ and hold no amount, the rows `above` and `below` it hold
    amounts, and it has a name over each of those below.
    """
    names = [cell.text for cell in row.filled]
    has_repeats = len(set(names)) < len(names)
    if has_repeats or _amount_columns(row) or not _amount_columns(above):
        return False
    columns = _amount_columns(below)
    return bool(columns) and columns <= _filled_columns(row)


def _amount_columns(row: Row) -> set[int]:
    return {column for column, text in enumerate(row.texts) if _AMOUNT.fullmatch(text)}


def _filled_columns(row: Row) -> set[int]:
    return {column for column, text in enumerate(row.texts) if text}


def table_of(rows: Sequence[Row], has_header: bool = True) -> Table:
    """
    The table that the rows make. Empty rows and repeats of the header are left out.

    The first row with several cells is the header, and the rows with one cell above it are titles.
    """
    span = Span(rows[0].span.start, rows[-1].span.end)
    rows = [row for row in rows if row.filled]
    first = next((number for number, row in enumerate(rows) if len(row.filled) > 1), None)
    if first is None or not has_header or _is_key_and_value(rows[first]):
        return Table(span, (), NO_HEADER, rows)
    if first > 0 and _has_empty_corner(rows[first - 1], rows[first]):
        first -= 1
    titles = [row.filled[0] for row in rows[:first]]
    header, body = rows[first], rows[first + 1 :]

    header_texts = [header.texts]
    if len(body) > 1:
        second, third = body[:2]
        if names := _under_groups(header, second, third) or _with_units(header, second, third):
            header_texts.append(second.texts)
            header = Row(Span(header.span.start, second.span.end), names)
    body = [row for row in body if row.texts not in header_texts]
    if not body:  # A header alone is the table's one row.
        return Table(span, titles, NO_HEADER, [header])
    return Table(span, titles, header, body)


def _under_groups(header: Row, second: Row, third: Row) -> list[Cell]:
    """
    The columns' names under a header of two rows, whose first names groups of columns.

    So `2023, (empty)` above `Revenue, Profit` gives `2023 Revenue, 2023 Profit`.
    """
    groups: list[Cell] = []
    num_shared = 0  # The columns that are in the same group as the one before them.
    for cell, below in zip_longest(header.cells, second.cells, fillvalue=NO_CELL):
        if groups and below.text and cell.text in ("", groups[-1].text):
            groups.append(groups[-1])
            num_shared += 1
        else:
            groups.append(cell)
    # The second row is more plainly a header if it names amounts, so fewer groups will do.
    names_amounts = _filled_columns(second) & _amount_columns(third)
    fewest_shared = 1 if names_amounts else 2
    if _amount_columns(second) or num_shared < fewest_shared:
        return []
    return _stacked(groups, second)


def _with_units(header: Row, second: Row, third: Row) -> list[Cell]:
    """The columns' names, if the second row has no name and only says what the amounts are in."""
    filled = _filled_columns(second)
    if 0 in filled or _amount_columns(second) or not filled & _amount_columns(third):
        return []
    return _stacked(header.cells, second)


def _stacked(names: Sequence[Cell], below: Row) -> list[Cell]:
    """Each name joined with the cell below it, unless that is empty or a dash."""
    pairs = zip_longest(names, below.cells, fillvalue=NO_CELL)
    return [joined([name, cell]) if cell.text.strip("-") else name for name, cell in pairs]


def _is_key_and_value(row: Row) -> bool:
    """Whether a table of two columns starts without a header, as with "Price" and "$120"."""
    return len(row.cells) == 2 and (_amount_columns(row) == {1} or row.texts[0].endswith(":"))


def _has_empty_corner(row: Row, below: Row) -> bool:
    """Whether a row with one cell is the header of two columns, of which the first has no name."""
    return len(below.filled) == 2 and not row.texts[0] and bool(below.texts[0])
