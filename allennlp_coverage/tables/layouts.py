"""Tells a file's layout, and gives a flat record for each of its rows."""

import itertools
import os
import re
from collections.abc import Callable, Iterator
from typing import Optional

from more_itertools import peekable

from allennlp_coverage.common.errors import InputError, place
from allennlp_coverage.tables.arrow import read_dataset_folder, read_parquet
from allennlp_coverage.tables.columns import Columns
from allennlp_coverage.tables.delimited import read_table
from allennlp_coverage.tables.files import Line, read_lines
from allennlp_coverage.tables.json_files import Node, read_json, starts_json
from allennlp_coverage.tables.qasrl import is_qasrl_text, read_bank_sentence, read_qasrl_text
from allennlp_coverage.tables.records import Record, json_record
from allennlp_coverage.tables.workbooks import read_workbook

_ADVICE = (
    "The exceptions are tables whose names end in .parquet or .xlsx. For text in another encoding, "
    "set the reader's `encoding`."
)
# Blank lines, comments and Markdown's code fences, as copied along with a file's text.
_ABOVE = re.compile(r"\s*(//.*|```\w*)?\s*")


def read_records(path: str, columns: Columns, encoding: str) -> Iterator[Record]:
    read = _other_than_text(path)
    return read(path, columns) if read else _read_text(path, columns, encoding)


def is_text(path: str) -> bool:
    return _other_than_text(path) is None


def _other_than_text(path: str) -> Optional[Callable[[str, Columns], Iterator[Record]]]:
    if re.search(r"\.xls[xm](!.+)?$", path, re.IGNORECASE):
        return read_workbook
    if re.search(r"\.(parquet|pq)$", path, re.IGNORECASE):
        return read_parquet
    return read_dataset_folder if os.path.isdir(os.path.expanduser(path)) else None


def _read_text(path: str, columns: Columns, encoding: str) -> Iterator[Record]:
    """A name cannot tell its layout, since publishers call tables and JSON alike `.txt`."""
    lines, has_questions = content_lines(path, encoding), "question" in columns.names
    if starts_json(lines.peek()):
        for number, value in read_json(path, lines):
            if has_questions:
                yield from _json_records(Node(value, place(path, number)), columns)
            else:
                yield json_record(value, columns, place(path, number))
    elif has_questions and is_qasrl_text(lines):
        yield from read_qasrl_text(path, lines)
    else:
        yield from read_table(path, lines, columns)


def content_lines(path: str, encoding: str) -> "peekable[Line]":
    """The lines from the first that holds anything to the last. There is at least one."""
    read = read_lines(path, encoding, _ADVICE)
    content = itertools.dropwhile(lambda line: _ABOVE.fullmatch(line.text), read)
    if not (lines := peekable(_without_closing_fence(content))):
        raise InputError(f"{path}: the file is empty.")
    return lines


def _without_closing_fence(lines: Iterator[Line]) -> Iterator[Line]:
    held: list[Line] = []
    for line in lines:
        if held and not line.text.isspace():
            yield from held
            held = []
        if held or line.text.rstrip() == "```":
            held.append(line)
        else:
            yield line


def _json_records(node: Node, columns: Columns) -> Iterator[Record]:
    """`node` is a sentence of QA-SRL Bank, a flat record, or any level of SQuAD's nesting."""
    if node.find("sentenceTokens") or node.find("verbEntries"):
        yield from read_bank_sentence(node)
    elif questions := node.find("qas"):
        context = node.value.items()
        passage = {key: value for key, value in context if columns.candidates("passage", [key])}
        for question in questions.items():
            values = passage | question.expect(dict, "a JSON object")
            yield json_record(values, columns, question.where)
    elif (children := node.find("data") or node.find("paragraphs")) and not (
        columns.is_header(list(node.value)) or "annotations" in node.value
    ):
        for child in children.items():
            yield from _json_records(child, columns)
    else:
        yield json_record(node.value, columns, node.where)
