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
from allennlp_coverage.text.sentences import WORD, Span

# The limit for all of a text's sources together: about 800,000 words.
MAX_CHARACTERS = 5_000_000
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")

# In characters. A longer text is not read twice to learn whether it says anything.
_SURELY_FILLED = 100_000
# A source's name is read as its heading, unless it is a file's name or an id.
_TITLE = regex.compile(r"\p{Lu}\p{Ll}[\p{L}\d ,'&-]{0,80}")


class Source(NamedTuple):
    """A text that may support claims. Its evidence has offsets into `text`."""

    name: str
    text: str
    # The suffix of the file that it was read from. The name cannot tell the format, because a
    # passage that was retrieved from `a.json` has that name too.
    suffix: str = ""


def passages_of(source: Source, number: int, language: str) -> Iterator[Passage]:
    """The source's passages in its own order. `number` is its place among a text's sources."""
    title = (Piece(number, Span(0, 0), f"{source.name}:"),) if _TITLE.fullmatch(source.name) else ()
    passages: Iterator[Passage]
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


def is_empty(source: Source) -> bool:
    """Whether it has no words but in comments, markup or what is struck out."""
    if len(source.text) > _SURELY_FILLED:
        return not WORD.search(source.text)
    return not any(WORD.search(each.own.text) for each in passages_of(source, 0, "en"))


def check_length(length: int, what: str, where: str) -> None:
    """Refuses a text or a source whose `length` in characters is past the limit."""
    if length > MAX_CHARACTERS:
        raise InputError(
            f"{where}: the {what} has over {MAX_CHARACTERS:,} characters, which is the limit."
        )


def check_format(source: Source, where: str) -> None:
    """Refuses a `source` that is broken JSON or a broken table. As prose, its records would mix."""
    broken = whole_json(source.text, is_json=source.suffix in JSON_SUFFIXES)
    if isinstance(broken, BrokenJson):
        line = source.text.count("\n", 0, broken.place) + 1
        column = broken.place - source.text.rfind("\n", 0, broken.place)
        raise InputError(
            f"{place(where, line)}, column {column}: not valid JSON. {broken.cause}. It may be "
            "cut off, or lack a comma or a quote."
        )
    if broken is None and _is_named_table(source):
        delimited.named_tables(source.text, where)


def _whole_data(source: Source) -> Optional[list[Union[Table, Record]]]:
    """The records or tables of a source that is all JSON or all tables. Otherwise None."""
    records = whole_json(source.text, is_json=source.suffix in JSON_SUFFIXES)
    if isinstance(records, list):
        return [with_tables(record) for record in records]
    if _is_named_table(source):
        return [*delimited.named_tables(source.text, source.name)] or None
    table = delimited.evident_table(source.text)
    return [table] if table else None


def _is_named_table(source: Source) -> bool:
    return source.suffix in delimited.SUFFIXES
