"""The tables in HTML that stand within a text, as converters leave them in Markdown."""

from collections.abc import Iterator
from html.parser import HTMLParser
from itertools import accumulate
from typing import Optional

import regex

from allennlp_coverage.checking.sources.headers import table_of
from allennlp_coverage.checking.sources.merged_cells import (
    Merged,
    html_cell,
    lacks_header,
    plain_rows,
    spread,
)
from allennlp_coverage.checking.sources.records import NO_CELL, Cell, Row, Table
from allennlp_coverage.text.sentences import Span

# A table that holds no other, since an outer one only lays out the page. A table that is cut off
# reaches the text's end.
_INNERMOST = regex.compile(r"(?is)<table\b(?:(?!</?table\b).)*+(?:</table\s*>|\Z)")


def html_tables(text: str, shown: str) -> Iterator[Table]:
    """The text's tables. `shown` is the text as `Markdown` shows it, which has the cells' words."""
    for match in _INNERMOST.finditer(text):
        span = Span(*match.span())
        cells = _Cells(match.group(), span.of(shown))
        grid = spread(cells.rows)
        rows = [_row(row) for row in plain_rows(grid) if any(cell.text for cell in row)]
        if rows:
            table = table_of(rows, has_header=not lacks_header(grid))
            table = table._replace(titles=[*cells.captions, *table.titles])
            yield table.moved(span.start)._replace(span=span)


def _row(cells: list[Cell]) -> Row:
    """
    The row of some cells. A place that no cell fills gets an empty one at the row's end.

    If a cell reaches down from a row above, the span starts there and takes in the rows between.
    """
    spans = [cell.span for cell in cells if cell != NO_CELL]
    span = Span(min(spans).start, max(spans).end)
    empty = Cell(Span(span.end, span.end), "")
    return Row(span, [empty if cell == NO_CELL else cell for cell in cells])


class _Cells(HTMLParser):
    """
    Collects the `rows` and `captions` of one table.

    A cell ends at the table's next tag, since closing tags may be left out.
    """

    def __init__(self, html: str, shown: str) -> None:
        super().__init__()
        self.rows: list[list[Merged]] = []
        self.captions: list[Cell] = []
        self._shown, self._in_head = shown, False
        self._line_starts = [0, *accumulate(len(line) + 1 for line in html.split("\n"))]
        # The open cell's tag, attributes and start.
        self._open: Optional[tuple[str, dict[str, Optional[str]], int]] = None
        self.feed(html)
        self._close(len(html))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, Optional[str]]]) -> None:
        self.handle_endtag(tag)
        if tag in ("thead", "tbody"):
            self._in_head = tag == "thead"
        if tag == "tr" or (tag in ("td", "th") and not self.rows):
            self.rows.append([])
        if tag in ("td", "th", "caption"):
            after_tag = self._place() + len(self.get_starttag_text() or "")
            self._open = tag, dict(attrs), after_tag

    def handle_endtag(self, tag: str) -> None:
        if tag in ("table", "caption", "thead", "tbody", "tfoot", "tr", "td", "th"):
            self._close(self._place())
        if tag == "thead":
            self._in_head = False

    def _close(self, end: int) -> None:
        if self._open is None:
            return
        tag, attributes, start = self._open
        self._open = None
        cell = Cell(Span(start, end), self._shown[start:end])
        if tag != "caption":
            kind = "th" if self._in_head else tag
            rowspan, colspan = attributes.get("rowspan"), attributes.get("colspan")
            self.rows[-1].append(html_cell(cell, kind, rowspan, colspan))
        elif cell.text:
            self.captions.append(cell)

    def _place(self) -> int:
        """The offset of the tag that is being handled."""
        line, column = self.getpos()
        return self._line_starts[line - 1] + column
