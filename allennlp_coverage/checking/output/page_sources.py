"""
The sources of a page, each stored once and divided into prose, tables and records.

Every part refers to the source's text by offsets, so that evidence can be marked in any of them.
"""

import hashlib
from typing import Any, NamedTuple, Optional, Union

from allennlp_coverage.checking.sources.records import NO_CELL, Cell, Record, Table
from allennlp_coverage.checking.sources.source import Source, data_of

Data = dict[str, Any]


class StoredSource(NamedTuple):
    """What an answer needs to know of a source that the page holds."""

    # Its place among the page's sources.
    place: int
    # Its text with the quotes, escapes and markup of its cells hidden.
    shown: str
    # The SHA-256 of its text.
    digest: str


class PageSources:
    """The distinct sources of a page. `data` is what the page's script is told of them."""

    def __init__(self) -> None:
        self.data: list[Data] = []
        self._stored: dict[tuple[str, str], StoredSource] = {}

    def store(self, source: Source) -> StoredSource:
        """Adds a `source` to the page unless it is there already, and returns its entry."""
        key = source.text, source.suffix
        if key not in self._stored:
            layout = _Layout(source)
            digest = hashlib.sha256(source.text.encode(errors="surrogatepass")).hexdigest()
            self._stored[key] = StoredSource(len(self.data), "".join(layout.shown), digest)
            self.data.append({"text": source.text, "parts": layout.parts})
        return self._stored[key]


class _Layout:
    """Divides a source into `parts`, and gathers in `shown` the characters that a reader sees."""

    def __init__(self, source: Source) -> None:
        self._text = source.text
        self.shown = list(source.text)
        self.parts: list[Data] = []
        done = 0
        for structure in data_of(source):
            span = structure.span
            self._add_prose(done, span.start)
            # Only its cells are shown, so that a comma cannot make one number of two.
            self.shown[span.start : span.end] = " " * len(span.of(source.text))
            self.parts.append(self._structure(structure))
            done = span.end
        self._add_prose(done, len(source.text))

    def _add_prose(self, start: int, end: int) -> None:
        """Adds a stretch of prose, without the blank lines around it."""
        written = self._text[start:end]
        if stripped := written.strip():
            start += len(written) - len(written.lstrip())
            self.parts.append({"kind": "prose", "span": [start, start + len(stripped)]})

    def _structure(self, structure: Union[Table, Record]) -> Data:
        if isinstance(structure, Table):
            return {
                "kind": "table",
                "span": structure.span,
                "titles": [self._cell(cell) for cell in structure.titles],
                "header": [self._cell(cell) for cell in structure.header.cells],
                "rows": [[self._cell(cell) for cell in row.cells] for row in structure.rows],
            }
        fields = [
            {"span": field.span, "key": self._key(field.key), "value": self._value(field.value)}
            for field in structure.fields
        ]
        kind = "list" if structure.is_list else "record"
        return {"kind": kind, "span": structure.span, "fields": fields}

    def _key(self, key: Cell) -> Optional[list[Any]]:
        return None if key == NO_CELL else self._cell(key)

    def _value(self, value: Union[Cell, Table, Record]) -> Union[list[Any], Data]:
        return self._cell(value) if isinstance(value, Cell) else self._structure(value)

    def _cell(self, cell: Cell) -> list[Any]:
        """A cell's start and end, and what is shown there if that is not what is written."""
        start, end = cell.span
        self.shown[start:end] = cell.shown
        if cell.shown == self._text[start:end]:
            return [start, end]
        return [start, end, cell.shown]
