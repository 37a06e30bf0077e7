"""JSON values with the lines that they start on."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from allennlp_coverage.data.errors import InputError, place
from allennlp_coverage.data.files import Line

_BETWEEN_ITEMS = re.compile(r"[\s,]*")


def parse_json_line(text: str, where: str) -> Any:
    try:
        return json.loads(text.rstrip().removesuffix(","))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{where}: expected one whole JSON object on the line. "
            f"{error.msg.removesuffix(' at')} at column {error.colno}."
        ) from None


def read_json_lines(path: str, lines: Iterable[Line]) -> Iterator[tuple[int, Any]]:
    for number, text in lines:
        if not text.isspace():
            yield number, parse_json_line(text, place(path, number))


def read_json_array(path: str, lines: Iterable[Line]) -> Iterator[tuple[int, Any]]:
    """The items of one array. They are decoded one by one, so that each has its line."""
    first, *rest = lines
    text = first.text + "".join(line.text for line in rest)
    decoder = json.JSONDecoder()
    number, start, end = first.number, 0, text.index("[") + 1
    while True:
        gap = _BETWEEN_ITEMS.match(text, end)
        following = gap.end() if gap else end
        number, start = number + text.count("\n", start, following), following
        if text.startswith("]", start):
            break
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{place(path, first.number + error.lineno - 1)}: expected a whole JSON array of "
                f"objects. {error.msg.removesuffix(' at')} at column {error.colno}."
            ) from None
        yield number, value
    if text[start + 1 :].strip():
        raise InputError(f"{place(path, number)}: expected the file to end with the JSON array.")
