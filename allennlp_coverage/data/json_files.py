"""JSON values with the lines that they start on."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from more_itertools import peekable

from allennlp_coverage.data.errors import InputError, place
from allennlp_coverage.data.files import Line

_ARRAY = re.compile(r"\s*\[\s*($|[{\]])")
_BETWEEN_VALUES = re.compile(r"[\s,]*")


def starts_json(line: Line) -> bool:
    return bool(_ARRAY.match(line.text)) or line.text.lstrip().startswith("{")


def read_json(path: str, lines: "peekable[Line]") -> Iterator[tuple[int, Any]]:
    """The items of one array, or objects that follow each other, on one line each or indented."""
    first = lines.peek().text
    if _ARRAY.match(first):
        return _read_values(path, lines, in_array=True)
    try:
        parse_json_line(first, path)
    except InputError:
        return _read_values(path, lines, in_array=False)
    return (
        (number, parse_json_line(text, place(path, number)))
        for number, text in lines
        if not text.isspace()
    )


def parse_json_line(text: str, where: str) -> Any:
    try:
        return json.loads(text.rstrip().removesuffix(","))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{where}: expected one whole JSON object on the line. "
            f"{error.msg.removesuffix(' at')} at column {error.colno}."
        ) from None


def _read_values(path: str, lines: Iterable[Line], in_array: bool) -> Iterator[tuple[int, Any]]:
    """Values are decoded one by one, so that each has its line."""
    first, *rest = lines
    text = first.text + "".join(line.text for line in rest)
    decoder = json.JSONDecoder()
    number, start, end = first.number, 0, text.index("[") + 1 if in_array else 0
    while True:
        gap = _BETWEEN_VALUES.match(text, end)
        following = gap.end() if gap else end
        number, start = number + text.count("\n", start, following), following
        if text.startswith("]", start) if in_array else start == len(text):
            break
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            expected = "array of objects" if in_array else f"object from line {number} on"
            raise InputError(
                f"{place(path, first.number + error.lineno - 1)}: expected a whole JSON "
                f"{expected}. {error.msg.removesuffix(' at')} at column {error.colno}."
            ) from None
        yield number, value
    if text[start + 1 :].strip():
        raise InputError(f"{place(path, number)}: expected the file to end with the JSON array.")
