"""Finds the titles and the header among rows that do not say which they are."""

from collections.abc import Sequence
from itertools import pairwise, zip_longest

import regex

from allennlp_coverage.checking.sources.records import NO_CELL, NO_HEADER, Cell, Row, Table, joined
from allennlp_coverage.text.sentences import Span

# A year is left out, since it may well name a column.
_AMOUNT = regex.compile(r"(?!(?:19|20)\d\d\b)[-+(]?\p{Sc}? ?\d[\d.,' ]*(?:[%)\p{Sc}]|\p{L}{1,6})?")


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
    header, body = rows[first], rows[first + 1 :]
    repeats = [header.texts]
    if len(body) > 1 and (
        names := _under_groups(header, *body[:2]) or _with_units(header, *body[:2])
    ):
        repeats.append(body[0].texts)
        header = Row(Span(header.span.start, body[0].span.end), names)
    body = [row for row in body if row.texts not in repeats]
    titles = [row.filled[0] for row in rows[:first]]
    return Table(span, titles, header, body) if body else Table(span, titles, NO_HEADER, [header])


def _under_groups(header: Row, second: Row, third: Row) -> list[Cell]:
    """The columns' names, if the header only names groups of those that the second row names."""
    groups: list[Cell] = []
    num_shared = 0
    for cell, below in zip_longest(header.cells, second.cells, fillvalue=NO_CELL):
        is_shared = bool(groups and below.text) and cell.text in ("", groups[-1].text)
        groups.append(groups[-1] if is_shared else cell)
        num_shared += is_shared
    names_amounts = any(any(second.texts[at : at + 1]) for at in _amounts(third))
    if _amounts(second) or num_shared < (1 if names_amounts else 2):
        return []
    return _stacked(groups, second)


def _with_units(header: Row, second: Row, third: Row) -> list[Cell]:
    """The columns' names, if the second row has no name and only says what the amounts are in."""
    columns = [column for column, text in enumerate(second.texts) if text]
    if 0 in columns or _amounts(second) or not {*columns} & {*_amounts(third)}:
        return []
    return _stacked(header.cells, second)


def _stacked(names: Sequence[Cell], below: Row) -> list[Cell]:
    """A dash stands for no unit."""
    pairs = zip_longest(names, below.cells, fillvalue=NO_CELL)
    return [joined(pair) if pair[1].text.strip("-") else pair[0] for pair in pairs]


def _is_key_and_value(row: Row) -> bool:
    """Whether a table of two columns starts without a header, as with "Price" and "$120"."""
    return len(row.cells) == 2 and (_amounts(row) == [1] or row.texts[0].endswith(":"))


def _has_empty_corner(row: Row, below: Row) -> bool:
    """Whether a row with one cell is the header of two columns, of which the first has no name."""
    return len(below.filled) == 2 and row.texts[:1] == [""] and below.texts[0] != ""
