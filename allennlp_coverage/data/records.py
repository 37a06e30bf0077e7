"""A file's rows as named values, whether the file is JSON or a table."""

import itertools
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from more_itertools import peekable

from allennlp_coverage.data.columns import Columns
from allennlp_coverage.data.errors import InputError, place
from allennlp_coverage.data.files import Line, read_lines
from allennlp_coverage.data.json_files import read_json, starts_json
from allennlp_coverage.data.json_nodes import Node
from allennlp_coverage.data.tables import read_table

# Blank lines, comments and Markdown's code fences, as copied along with a file's text.
_ABOVE = re.compile(r"\s*(//.*|```\w*)?\s*")


class Record(NamedTuple):
    # The file and line, for messages.
    where: str
    # By field. A field that the row has no column for is absent.
    values: dict[str, Any]


def read_records(path: str, columns: Columns, encoding: str) -> Iterator[Record]:
    """The content tells the format, since publishers call tables and JSON alike `.txt`."""
    lines = content_lines(path, encoding)
    if starts_json(lines.peek()):
        return (json_record(row, columns, place(path, n)) for n, row in read_json(path, lines))
    return itertools.starmap(Record, read_table(path, lines, columns))


def content_lines(path: str, encoding: str) -> "peekable[Line]":
    """The lines from the first that holds anything to the last. There is at least one."""
    read = read_lines(path, encoding, "For text in another encoding, set the reader's `encoding`.")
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


def json_record(value: Any, columns: Columns, where: str) -> Record:
    value = Node(value, where).expect(Mapping, "a JSON object")
    if "annotations" in value and isinstance(value.get("data"), Mapping):
        return _labelled_task(Node(value, where), columns)
    cells = list(value.values())
    places = columns.locate(tuple(map(str, value)), where)
    return Record(where, {field: cells[index] for field, index in places.items()})


def _labelled_task(task: Node, columns: Columns) -> Record:
    """Label Studio's export. What is gold comes from the annotations, never from `data`."""
    marked = [
        result.member("value").expect(dict, "a JSON object")
        for annotation in task.member("annotations").items()
        for result in annotation.member("result").items()
        if not annotation.value.get("was_cancelled")
    ]
    labels = {str(each["choices"]) for each in marked if "choices" in each}
    gold = {"answers": [each for each in marked if "start" in each], "label": " ".join(labels)}
    values = json_record(task.value["data"], columns, task.where).values
    return Record(task.where, {"id": task.value.get("id")} | values | gold)
