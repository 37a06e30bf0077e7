"""A text in Markdown as its tables, its records in JSON and its blocks of prose."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from heapq import merge
from typing import Optional, Union

import regex
from more_itertools import split_before

from allennlp_coverage.checking.sources.delimited import aligned_table, evident_table
from allennlp_coverage.checking.sources.headers import tables_of
from allennlp_coverage.checking.sources.html_tables import html_tables
from allennlp_coverage.checking.sources.json_records import json_within
from allennlp_coverage.checking.sources.json_tables import with_tables
from allennlp_coverage.checking.sources.records import Cell, Record, Row, Table
from allennlp_coverage.text.markdown import HEADER, HEADING, HIDDEN, ROW, Block, Markdown
from allennlp_coverage.text.sentences import Span, trimmed

Part = Union[Block, Table, Record]

# It is matched backwards, from the end of a stretch.
_INDENT = regex.compile(r"(?r) *")


def markdown_parts(markdown: Markdown, text: str) -> Iterator[Part]:
    """The parts of a text, in its order. `markdown` is that text, parsed."""
    tables = list(html_tables(markdown.outside_code, markdown.shown))
    blocks = list(_outside(markdown.blocks, [table.span for table in tables], markdown.shown))
    return merge(tables, _parts(blocks, markdown.shown, text), key=lambda part: part.span.start)


def _outside(blocks: Sequence[Block], tables: Sequence[Span], shown: str) -> Iterator[Block]:
    """What the tables in HTML leave of the blocks."""
    ends = [table.end for table in tables]
    for block in blocks:
        if block.cells:  # It is a row of a table in Markdown.
            yield block
            continue
        start = block.span.start  # Of what is left of the block.
        number = bisect_right(ends, start)  # Of the first table that ends after that.
        while number < len(tables) and tables[number].start < block.span.end:
            if start < tables[number].start:
                yield from _prose(block, Span(start, tables[number].start), shown)
            start = tables[number].end
            number += 1
        if start == block.span.start:
            yield block
        elif start < block.span.end:
            yield from _prose(block, Span(start, block.span.end), shown)


def _parts(blocks: Sequence[Block], shown: str, text: str) -> Iterator[Part]:
    # A group is a header with its rows, or any one other block.
    for group in split_before(blocks, lambda block: block.kind != ROW):
        first = group[0]
        if first.kind == HEADER:
            yield from _tables(group, shown)
        elif first.kind == HEADING:
            yield first
        else:
            yield from _of_block(first, shown, text)


def _tables(blocks: Sequence[Block], shown: str) -> list[Table]:
    """The tables that a header and its rows hold."""
    rows = [Row(block.span, [Cell(at, at.of(shown)) for at in block.cells]) for block in blocks]
    # Markdown needs a header, so two columns of keys and values stand under an empty one.
    is_keys_and_values = not rows[0].filled and len(rows[0].cells) <= 2
    return tables_of(rows, has_header=not is_keys_and_values)


def _of_block(block: Block, shown: str, text: str) -> Iterator[Part]:
    """The table that a block is, or else its prose and the JSON among that."""
    if table := _as_table(block, shown):
        yield table
        return
    start = block.span.start
    for record in json_within(text, block.span):
        if shown[record.span.end - 1] == HIDDEN:  # It is struck out, or in a comment.
            continue
        yield from _prose(block, Span(start, record.span.start), shown)
        yield with_tables(record)
        start = record.span.end
    yield from _prose(block, Span(start, block.span.end), shown)


def _as_table(block: Block, shown: str) -> Optional[Table]:
    """The table that a block's lines make, with separators or aligned by spaces."""
    lines = block.span.of(shown)
    if "\n" not in lines:
        return None
    if table := evident_table(lines, with_bars=True):
        return table.moved(block.span.start)
    # The block starts after its first line's indent, which the columns need.
    indent = _INDENT.match(shown, 0, block.span.start).group()
    if table := aligned_table(indent + lines):
        return table.moved(block.span.start - len(indent))
    return None


def _prose(block: Block, span: Span, shown: str) -> Iterator[Block]:
    """The part of a block within the span, unless that is blank."""
    if span.of(shown).replace(HIDDEN, "").strip():
        yield block._replace(span=trimmed(shown, *span))
