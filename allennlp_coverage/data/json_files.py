"""JSON values with the lines that they start on."""

import json
import re
from collections.abc import Iterator
from typing import Any

from more_itertools import chunked, peekable

from allennlp_coverage.data.errors import InputError, place
from allennlp_coverage.data.files import MAX_JSON_CHARACTERS, Line

MAX_NESTING = 100

_DECODER = json.JSONDecoder()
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
        _decode_line(first, place(path, lines.peek().number))
    except json.JSONDecodeError:
        return _read_values(path, lines, in_array=False)
    return (
        (number, parse_json_line(text, place(path, number)))
        for number, text in lines
        if not text.isspace()
    )


def parse_json_line(text: str, where: str) -> Any:
    try:
        return _decode_line(text, where)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{where}: expected one whole JSON object on the line. "
            f"{error.msg.removesuffix(' at')} at column {error.colno}."
        ) from None


def _decode_line(text: str, where: str) -> Any:
    text = text.rstrip().removesuffix(",").rstrip()
    value, end = _decode(text, len(text) - len(text.lstrip()), where)
    if end < len(text):
        raise json.JSONDecodeError("Extra data", text, len(text) - len(text[end:].lstrip()))
    return value


def _decode(text: str, start: int, where: str) -> tuple[Any, int]:
    """The value at `start`, and where it ends."""
    try:
        value, end = _DECODER.raw_decode(text, start)
        brackets = text.count("[", start, end) + text.count("{", start, end)
        if brackets <= MAX_NESTING or _depth(value) <= MAX_NESTING:
            return value, end
    except RecursionError:
        pass
    except json.JSONDecodeError:
        raise
    except ValueError:
        raise InputError(f"{where}: a number has too many digits. Put it in quotes.") from None
    raise InputError(
        f"{where}: the JSON is nested over {MAX_NESTING} deep, which is the limit. Write each row "
        "as one flat object."
    )


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [each for each in level if isinstance(each, (dict, list))]:
        depth += 1
        level = [item for each in level for item in (each.values() if type(each) is dict else each)]
    return depth


def _joined(path: str, lines: Iterator[Line]) -> str:
    parts, size = [], 0
    for some in chunked((line.text for line in lines), 64):
        parts.append("".join(some))
        if (size := size + len(parts[-1])) > MAX_JSON_CHARACTERS:
            raise InputError(
                f"{path}: the JSON has over {MAX_JSON_CHARACTERS:,} characters, which is the "
                "limit. Save it as JSON Lines, which may have any number of rows."
            )
    return "".join(parts)


def _read_values(path: str, lines: "peekable[Line]", in_array: bool) -> Iterator[tuple[int, Any]]:
    """Values are decoded one by one, so that each has its line."""
    first = lines.peek()
    text = _joined(path, lines)
    number, start, end = first.number, 0, text.index("[") + 1 if in_array else 0
    while True:
        gap = _BETWEEN_VALUES.match(text, end)
        following = gap.end() if gap else end
        number, start = number + text.count("\n", start, following), following
        if text.startswith("]", start) if in_array else start == len(text):
            break
        try:
            value, end = _decode(text, start, place(path, number))
        except json.JSONDecodeError as error:
            expected = "array of objects" if in_array else f"object from line {number} on"
            raise InputError(
                f"{place(path, first.number + error.lineno - 1)}: expected a whole JSON "
                f"{expected}. {error.msg.removesuffix(' at')} at column {error.colno}."
            ) from None
        yield number, value
    if text[start + 1 :].strip():
        raise InputError(f"{place(path, number)}: expected the file to end with the JSON array.")
