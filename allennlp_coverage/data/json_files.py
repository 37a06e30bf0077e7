"""JSON values with the lines that they start on."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

from more_itertools import peekable

from allennlp_coverage.data.errors import InputError, place
from allennlp_coverage.data.files import MAX_JSON_CHARACTERS, Line

MAX_NESTING = 100

_DECODER = json.JSONDecoder()
_ARRAY = re.compile(r"\s*\[\s*($|[{\]])")
# Files that were joined have their byte-order marks there.
_BETWEEN_VALUES: Any = re.compile(r"[\s,\ufeff]*")


def starts_json(line: Line) -> bool:
    return bool(_ARRAY.match(line.text)) or line.text.lstrip().startswith("{")


def read_json(path: str, lines: "peekable[Line]") -> Iterator[tuple[int, Any]]:
    """The items of one array, or objects that follow each other, on one line each or indented."""
    if _ARRAY.match(lines.peek().text):
        return _read_values(path, lines, in_array=True)
    try:
        parse_json_line(lines.peek().text, path)
    except InputError:
        return _read_values(path, lines, in_array=False)
    filled = (line for line in lines if not _BETWEEN_VALUES.fullmatch(line.text))
    return ((number, parse_json_line(text, place(path, number))) for number, text in filled)


def parse_json_line(text: str, where: str) -> Any:
    try:
        value, end = _decode(text, _BETWEEN_VALUES.match(text).end(), where)
        if (end := _BETWEEN_VALUES.match(text, end).end()) < len(text):
            raise json.JSONDecodeError("Extra data", text, end)
    except json.JSONDecodeError as error:
        raise _not_json(where, "one whole JSON object on the line", error) from None
    return value


def _not_json(where: str, expected: str, error: json.JSONDecodeError) -> InputError:
    cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
    return InputError(f"{where}: expected {expected}. {cause}.")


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


def _read_values(path: str, lines: "peekable[Line]", in_array: bool) -> Iterator[tuple[int, Any]]:
    """Values are decoded one by one, so that each has its line."""
    first, joined, size = lines.peek().number, io.StringIO(newline=None), 0
    for line in lines:
        if (size := size + joined.write(line.text)) > MAX_JSON_CHARACTERS + len("\r\n"):
            raise InputError(
                f"{path}: the JSON has over {MAX_JSON_CHARACTERS:,} characters, which is the "
                "limit. Save it as JSON Lines, which may have any number of rows."
            )
    text = joined.getvalue()
    number, start, end = first, 0, text.index("[") + 1 if in_array else 0
    while True:
        following = _BETWEEN_VALUES.match(text, end).end()
        number, start = number + text.count("\n", start, following), following
        if text.startswith("]", start) if in_array else start == len(text):
            break
        try:
            value, end = _decode(text, start, place(path, number))
        except json.JSONDecodeError as error:
            expected = "array of objects" if in_array else f"object from line {number} on"
            where = place(path, first + error.lineno - 1)
            raise _not_json(where, f"a whole JSON {expected}", error) from None
        yield number, value
    if text[start + 1 :].strip():
        raise InputError(f"{place(path, number)}: expected the file to end with the JSON array.")
