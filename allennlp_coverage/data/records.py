"""A file's rows as named values, whether the file is JSON or a table."""

import itertools
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from more_itertools import peekable

from allennlp_coverage.data.columns import Columns
from allennlp_coverage.data.errors import InputError, excerpt, place
from allennlp_coverage.data.files import Line, read_lines
from allennlp_coverage.data.json_files import read_json, starts_json
from allennlp_coverage.data.tables import find_header, read_rows

_FENCE = re.compile(r"```\w*\s*")
_PREAMBLE = re.compile(r"\s*(//.*\s*)?")


class Record(NamedTuple):
    # The file and line, for messages.
    where: str
    # By field. A field that the row has no column for is absent.
    values: dict[str, Any]


def read_records(path: str, columns: Columns, encoding: str) -> Iterator[Record]:
    """The content tells the format, since publishers call tables and JSON alike `.txt`."""
    lines = content_lines(path, encoding)
    if starts_json(lines.peek()):
        for number, value in read_json(path, lines):
            yield json_record(value, columns, place(path, number))
    else:
        yield from table_records(path, lines, columns)


def content_lines(path: str, encoding: str) -> "peekable[Line]":
    """The lines from the first one that holds anything. There is at least one."""
    advice = "Save it as UTF-8, or set the reader's `encoding` option, for example to 'cp1252'."
    content = (line for line in read_lines(path, encoding, advice) if not _is_fence(line))
    lines = peekable(itertools.dropwhile(lambda line: _PREAMBLE.fullmatch(line.text), content))
    if not lines:
        raise InputError(f"{path}: the file is empty.")
    return lines


def table_records(path: str, lines: "peekable[Line]", columns: Columns) -> Iterator[Record]:
    header = find_header(path, lines, columns)
    places = columns.locate(header.names, place(path, header.line))
    for number, cells in read_rows(path, lines, header):
        values = {field: cells[index].strip() for field, index in places.items()}
        yield Record(place(path, number), values)


def json_record(value: Any, columns: Columns, where: str) -> Record:
    if not isinstance(value, Mapping):
        raise InputError(f"{where}: expected a JSON object, but found {excerpt(value)}.")
    cells = list(value.values())
    places = columns.locate(tuple(value), where)
    return Record(where, {field: cells[index] for field, index in places.items()})


def _is_fence(line: Line) -> bool:
    """Whether the line is a Markdown code fence, as copied along with a file's text."""
    return _FENCE.fullmatch(line.text) is not None
