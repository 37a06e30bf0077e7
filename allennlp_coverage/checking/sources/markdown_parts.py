"""A text in Markdown as its tables, its records in JSON and its blocks of prose."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from heapq import merge
from typing import Union

import regex
from more_itertools import split_when

from allennlp_coverage.checking.sources.delimited import aligned_table, evident_table
from allennlp_coverage.checking.sources.headers import tables_of
from allennlp_coverage.checking.sources.html_tables import html_tables
from allennlp_coverage.checking.sources.json_records import json_within
from allennlp_coverage.checking.sources.json_tables import with_tables
from allennlp_coverage.checking.sources.records import Cell, Record, Row, Table
from allennlp_coverage.text.markdown import HEADER, HEADING, HIDDEN, ROW, Block, Markdown
from allennlp_coverage.text.sentences import Span, trimmed

Part = Union[Block, Table, Record]

_INDENT = regex.compile(r"(?r) *")


def markdown_parts(markdown: Markdown, text: str) -> Iterator[Part]:
    """In the text's order."""
    tables = list(html_tables(markdown.outside_code, markdown.shown))
    blocks = list(_outside(markdown.blocks, [table.span for table in tables], markdown.shown))
    return merge(tables, _parts(blocks, markdown.shown, text), key=lambda part: part.span.start)


def _outside(blocks: Sequence[Block], tables: Sequence[Span], shown: str) -> Iterator[Block]:
    """What the tables in HTML leave of the blocks."""
    ends = [table.end for table in tables]
    for block in blocks:
        start, number = block.span.start, bisect_right(ends, block.span.start)
        while number < len(tables) and tables[number].start < block.span.end and not block.cells:
            yield from _prose(block, Span(start, max(start, tables[number].start)), shown)
            start, number = tables[number].end, number + 1
        if start == block.span.start:
            yield block
        elif start < block.span.end:
            yield from _prose(block, Span(start, block.span.end), shown)


def _parts(all_blocks: Sequence[Block], shown: str, text: str) -> Iterator[Part]:
    for blocks in split_when(all_blocks, lambda _, following: following.kind != ROW):
        if blocks[0].kind == HEADER:
            yield from _tables(blocks, shown)
        elif blocks[0].kind == HEADING:
            yield blocks[0]
        else:
            yield from _of_block(blocks[0], shown, text)


def _tables(blocks: Sequence[Block], shown: str) -> list[Table]:
    """Markdown needs a header, so two columns of keys and values stand under an empty one."""
    rows = [Row(each.span, [Cell(at, at.of(shown)) for at in each.cells]) for each in blocks]
    return tables_of(rows, has_header=bool(rows[0].filled) or len(rows[0].cells) > 2)


def _of_block(block: Block, shown: str, text: str) -> Iterator[Part]:
    """A block may be a table with separators, or have JSON among its sentences."""
    if "\n" in (lines := block.span.of(shown)):
        # The first line's indent belongs to its columns.
        indent = len(_INDENT.match(shown, 0, block.span.start)[0])
        if table := evident_table(lines, with_bars=True):
            yield table.moved(block.span.start)
            return
        if table := aligned_table(" " * indent + lines):
            yield table.moved(block.span.start - indent)
            return
    start = block.span.start
    for record in json_within(text, block.span):
        if shown[record.span.end - 1] == HIDDEN:  # It is struck out, or in a comment.
            continue
        yield from _prose(block, Span(start, record.span.start), shown)
        yield with_tables(record)
        start = record.span.end
    yield from _prose(block, Span(start, block.span.end), shown)


def _prose(block: Block, span: Span, shown: str) -> Iterator[Block]:
    if span.of(shown).replace(HIDDEN, "").strip():
        yield block._replace(span=trimmed(shown, *span))
