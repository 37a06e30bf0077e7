"""A source, and the passages that a model reads of it."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from allennlp_coverage.checking.sources.passages import Passage, Piece
from allennlp_coverage.checking.sources.prose import prose_passages
from allennlp_coverage.checking.sources.records import is_json, json_passages
from allennlp_coverage.text.sentences import Span

# A source's name is read as its heading, unless it is a file's name or an id.
_TITLE = regex.compile(r"\p{Lu}\p{Ll}[\p{L}\d ,'&-]{0,80}")


class Source(NamedTuple):
    name: str
    text: str


def passages_of(source: Source, number: int, language: str) -> Iterator[Passage]:
    """The source's passages in its own order. `number` is its place among a text's sources."""
    name, text = source
    title = [Piece(number, Span(0, 0), f"{name}:")] if _TITLE.fullmatch(name) else []
    read = json_passages if is_json(text) else prose_passages
    for passage in read(text, number, language):
        yield passage._replace(owners=(*title, *passage.owners))
