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
    # Its place among the page's sources.
    place: int
    # Its text with the quotes, escapes and markup of its cells hidden.
    shown: str
    # Of its text.
    digest: str


class PageSources:
    def __init__(self) -> None:
        self.data: list[Data] = []
        self._stored: dict[tuple[str, str], StoredSource] = {}

    def store(self, source: Source) -> StoredSource:
        key = source.text, source.suffix
        if key not in self._stored:
            layout = _Layout(source)
            digest = hashlib.sha256(source.text.encode(errors="surrogatepass")).hexdigest()
            self._stored[key] = StoredSource(len(self.data), "".join(layout.shown), digest)
            self.data.append({"text": source.text, "parts": layout.parts})
        return self._stored[key]


class _Layout:
    def __init__(self, source: Source) -> None:
        self._text, self.shown = source.text, list(source.text)
        self.parts: list[Data] = []
        done = 0
        for found in data_of(source):
            self._add_prose(done, found.span.start)
            # Only its cells are shown, so that a comma cannot make one number of two.
            self.shown[found.span.start : found.span.end] = " " * len(found.span.of(source.text))
            self.parts.append(self._structure(found))
            done = found.span.end
        self._add_prose(done, len(source.text))

    def _add_prose(self, start: int, end: int) -> None:
        """Without the blank lines around it."""
        written = self._text[start:end]
        if stripped := written.strip():
            start += len(written) - len(written.lstrip())
            self.parts.append({"kind": "prose", "span": [start, start + len(stripped)]})

    def _structure(self, found: Union[Table, Record]) -> Data:
        if isinstance(found, Table):
            return {
                "kind": "table",
                "span": found.span,
                "titles": [self._cell(cell) for cell in found.titles],
                "header": [self._cell(cell) for cell in found.header.cells],
                "rows": [[self._cell(cell) for cell in row.cells] for row in found.rows],
            }
        fields = [
            {"span": field.span, "key": self._key(field.key), "value": self._value(field.value)}
            for field in found.fields
        ]
        return {"kind": "list" if found.is_list else "record", "span": found.span, "fields": fields}

    def _key(self, key: Cell) -> Optional[list[Any]]:
        return None if key == NO_CELL else self._cell(key)

    def _value(self, value: Union[Cell, Table, Record]) -> Union[list[Any], Data]:
        return self._cell(value) if isinstance(value, Cell) else self._structure(value)

    def _cell(self, cell: Cell) -> list[Any]:
        """Its start and end, and what is shown there if that is not what is written."""
        self.shown[cell.span.start : cell.span.end] = cell.shown
        return [*cell.span] if cell.shown == cell.span.of(self._text) else [*cell.span, cell.shown]
