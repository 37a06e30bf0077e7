"""Tells a file's layout, and gives a flat record for each of its rows."""

import itertools
import os
import re
from collections.abc import Iterator
from typing import Optional

from more_itertools import peekable

from allennlp_coverage.common.errors import InputError, place
from allennlp_coverage.tables.arrow import read_parquet, read_saved_dataset
from allennlp_coverage.tables.columns import Columns
from allennlp_coverage.tables.delimited import read_table
from allennlp_coverage.tables.files import BAD_BYTES, MARK_BYTES, Line, read_lines
from allennlp_coverage.tables.json_files import Node, read_json, starts_json
from allennlp_coverage.tables.qasrl import is_qasrl_text, read_bank_sentence, read_qasrl_text
from allennlp_coverage.tables.records import Record, bad_row, json_record
from allennlp_coverage.tables.workbooks import read_workbook

_ADVICE = (
    "The exceptions are tables whose names end in .parquet or .xlsx. For text in another encoding, "
    "set the reader's `encoding`."
)
# Blank lines, comments and Markdown's code fences, as copied along with a file's text.
_ABOVE = re.compile(r"\s*(//.*|```\w*)?\s*")
_WORKBOOK = re.compile(r"\.xls[xm](!.+)?$", re.IGNORECASE)
_PARQUET = re.compile(r"\.(parquet|pq)$", re.IGNORECASE)


def read_records(path: str, columns: Columns, encoding: str) -> Iterator[Record]:
    """The records of a text file, a workbook, a Parquet file or a saved `datasets.Dataset`."""
    if is_text(path):
        if columns.keeps_bad_rows:
            return _read_despite_bad_bytes(path, columns, encoding)
        return _read_text(path, content_lines(path, encoding), columns)
    if _WORKBOOK.search(path):
        return read_workbook(path, columns)
    if _PARQUET.search(path):
        return read_parquet(path, columns)
    return read_saved_dataset(path, columns)


def is_text(path: str) -> bool:
    """Whether the path is read as text: it is no folder, workbook or Parquet file."""
    is_folder = os.path.isdir(os.path.expanduser(path))
    return not (is_folder or _WORKBOOK.search(path) or _PARQUET.search(path))


def _read_despite_bad_bytes(path: str, columns: Columns, encoding: str) -> Iterator[Record]:
    """Reads a text file so that bytes which are no text make only their own row a bad one."""
    fault = f"not {encoding} text. Save the file as UTF-8, or set the reader's `encoding`."
    lines = content_lines(path, encoding, MARK_BYTES)
    first, has_rows = lines.peek(), False
    try:
        for record in _read_text(path, lines, columns):
            has_rows = True
            if _has_bad_bytes(record.values):
                id = None if _has_bad_bytes(record.values.get("id")) else record.values.get("id")
                record = bad_row(InputError(f"{record.where}: {fault}"), columns, record.where, id)
            yield record
    except InputError:
        # A header that is not recognised may only be in another encoding.
        if BAD_BYTES in first.text and not has_rows:
            raise InputError(f"{place(path, first.number)}: {fault} {_ADVICE}") from None
        raise


def _has_bad_bytes(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(_has_bad_bytes, [*value, *value.values()]))
    if isinstance(value, list):
        return any(map(_has_bad_bytes, value))
    return isinstance(value, str) and BAD_BYTES in value


def _read_text(path: str, lines: "peekable[Line]", columns: Columns) -> Iterator[Record]:
    """Reads a text file by its content, since publishers call tables and JSON alike `.txt`."""
    has_questions = "passage" in columns.names
    if starts_json(lines.peek()):
        for number, value in read_json(path, lines):
            if has_questions and not isinstance(value, InputError):
                yield from _question_records(Node(value, place(path, number)), columns)
            else:
                yield json_record(value, columns, place(path, number))
    elif has_questions and is_qasrl_text(lines):
        yield from read_qasrl_text(path, lines)
    else:
        yield from read_table(path, lines, columns)


def content_lines(path: str, encoding: str, errors: str = "strict") -> "peekable[Line]":
    """
    The lines of the file at `path`, from the first that holds anything. There is at least one.

    `encoding` and `errors` are as for Python's `open`.
    """
    read = read_lines(path, encoding, _ADVICE, errors=errors)
    content = itertools.dropwhile(lambda line: _ABOVE.fullmatch(line.text), read)
    lines = peekable(_without_closing_fence(content))
    if not lines:
        raise InputError(f"{path}: the file is empty.")
    return lines


def _without_closing_fence(lines: Iterator[Line]) -> Iterator[Line]:
    """The lines without a code fence that only blank lines follow."""
    held: list[Line] = []  # A fence, and the blank lines after it.
    for line in lines:
        if held and not line.text.isspace():
            yield from held
            held = []
        if held or line.text.rstrip() == "```":
            held.append(line)
        else:
            yield line


def _question_records(node: Node, columns: Columns) -> Iterator[Record]:
    """The questions in a sentence of QA-SRL Bank, in any level of SQuAD, or in a flat record."""
    if node.find("sentenceTokens") or node.find("verbEntries"):
        yield from read_bank_sentence(node)
    elif questions := node.find("qas"):
        passage = {
            key: value for key, value in node.value.items() if columns.candidates("passage", [key])
        }
        for question in questions.items():
            values = passage | question.expect(dict, "a JSON object")
            yield json_record(values, columns, question.where)
    elif children := _squad_children(node, columns):
        for child in children.items():
            yield from _question_records(child, columns)
    else:
        yield json_record(node.value, columns, node.where)


def _squad_children(node: Node, columns: Columns) -> Optional[Node]:
    """SQuAD's articles, or an article's paragraphs. None for a row that merely has such a key."""
    children = node.find("data") or node.find("paragraphs")
    if children is None:
        return None
    is_flat_row = columns.is_header(list(node.value))
    is_label_studio_task = "annotations" in node.value
    return None if is_flat_row or is_label_studio_task else children
