"""A source, its tables and records, and the passages that a model reads of it."""

from collections.abc import Iterator
from typing import NamedTuple, Optional, Union

import regex

from allennlp_coverage.checking.sources import delimited
from allennlp_coverage.checking.sources.json_records import BrokenJson, whole_json
from allennlp_coverage.checking.sources.json_tables import with_tables
from allennlp_coverage.checking.sources.markdown_parts import markdown_parts
from allennlp_coverage.checking.sources.passages import Passage, Piece
from allennlp_coverage.checking.sources.prose import prose_passages
from allennlp_coverage.checking.sources.records import Record, Table
from allennlp_coverage.checking.sources.wording import Wording
from allennlp_coverage.common.errors import InputError, place
from allennlp_coverage.text.markdown import Block, Markdown
from allennlp_coverage.text.sentences import Span

# A source's name is read as its heading, unless it is a file's name or an id.
_TITLE = regex.compile(r"\p{Lu}\p{Ll}[\p{L}\d ,'&-]{0,80}")


class Source(NamedTuple):
    """Offsets refer to `text`. A name such as `prices.csv` also says what format the text has."""

    name: str
    text: str


def passages_of(source: Source, number: int, language: str) -> Iterator[Passage]:
    """The source's passages in its own order. `number` is its place among a text's sources."""
    title = (Piece(number, Span(0, 0), f"{source.name}:"),) if _TITLE.fullmatch(source.name) else ()
    if (data := _whole_data(source)) is not None:
        wording = Wording(number, language)
        passages = (passage for each in data for passage in wording.passages(each))
    else:
        passages = prose_passages(source.text, number, language)
    for passage in passages:
        yield passage._replace(owners=(*title, *passage.owners))


def data_of(source: Source) -> list[Union[Table, Record]]:
    """The source's tables and its outermost records, in its order. The rest of it is prose."""
    if (data := _whole_data(source)) is not None:
        return data
    parts = markdown_parts(Markdown(source.text, is_source=True), source.text)
    return [part for part in parts if not isinstance(part, Block)]


def check_format(source: Source, where: str) -> None:
    """Refuses broken JSON and a broken table, which as prose would mix up their records."""
    if isinstance(broken := whole_json(source.text), BrokenJson):
        line = source.text.count("\n", 0, broken.place) + 1
        column = broken.place - source.text.rfind("\n", 0, broken.place)
        raise InputError(
            f"{place(where, line)}, column {column}: not valid JSON. {broken.cause}. It may be "
            "cut off, or lack a comma or a quote."
        )
    if broken is None and _is_named_table(source):
        delimited.named_table(source.text, where)


def _whole_data(source: Source) -> Optional[list[Union[Table, Record]]]:
    """None unless the source is nothing but JSON, or one table with separators."""
    if isinstance(records := whole_json(source.text), list):
        return [with_tables(record) for record in records]
    if _is_named_table(source):
        table = delimited.named_table(source.text, source.name)
    else:
        table = delimited.evident_table(source.text)
    return [table] if table else None


def _is_named_table(source: Source) -> bool:
    return source.name.lower().endswith(delimited.SUFFIXES)
