"""JSON values with the lines that they start on, and a walk through them that knows its place."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, Optional

from more_itertools import peekable

from allennlp_coverage.common.errors import InputError, excerpt, place
from allennlp_coverage.tables.columns import name_key
from allennlp_coverage.tables.files import MAX_JSON_CHARACTERS, Line

MAX_NESTING = 100

_DECODER = json.JSONDecoder()
_ARRAY = re.compile(r"\s*\[\s*($|[{\]])")
# Files that were joined have their byte-order marks between two values.
_BETWEEN_VALUES: Any = re.compile(r"[\s,\ufeff]*")


def starts_json(line: Line) -> bool:
    """Whether the line opens an object, or an array of objects."""
    return bool(_ARRAY.match(line.text)) or line.text.lstrip().startswith("{")


def read_json(path: str, lines: "peekable[Line]") -> Iterator[tuple[int, object]]:
    """
    Each of a file's values, with the line that it starts on.

    They are the items of one array, or objects that follow each other. In JSON Lines, a broken
    line gives an `InputError` in place of its value. In any other layout, that error is raised.
    """
    if _ARRAY.match(lines.peek().text):
        return _read_values(path, lines, in_array=True)
    if not _is_json_lines(path, lines[:2]):
        return _read_values(path, lines, in_array=False)
    filled = (line for line in lines if not _BETWEEN_VALUES.fullmatch(line.text))
    return ((number, _value_or_error(text, place(path, number))) for number, text in filled)


def _is_json_lines(path: str, top: list[Line]) -> bool:
    """Whether a file with these first two lines has a value on each, though one may be broken."""
    first = top[0].text
    if not isinstance(_value_or_error(first, path), InputError):
        return True
    goes_on = first.rstrip().endswith(("[", ":"))
    if goes_on or len(top) < 2:
        return False
    second = top[1].text
    return second.startswith("{") and isinstance(_value_or_error(second, path), dict)


def _value_or_error(text: str, where: str) -> object:
    try:
        return parse_json_line(text, where)
    except InputError as error:
        return error


def parse_json_line(text: str, where: str) -> Any:
    """The one JSON value in the `text` of a line, which may have a comma after it."""
    try:
        value, end = _decode(text, _BETWEEN_VALUES.match(text).end(), where)
        end = _BETWEEN_VALUES.match(text, end).end()
        if end < len(text):
            raise json.JSONDecodeError("Extra data", text, end)
    except json.JSONDecodeError as error:
        raise _not_json(where, "one whole JSON object on the line", error) from None
    return value


def _not_json(where: str, expected: str, error: json.JSONDecodeError) -> InputError:
    cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
    return InputError(f"{where}: expected {expected}. {cause}.")


def _decode(text: str, start: int, where: str) -> tuple[object, int]:
    """The value at `start`, and where it ends."""
    try:
        value, end = _DECODER.raw_decode(text, start)
        # Counting brackets is faster than finding the depth, and mostly settles it.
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


def _depth(value: object) -> int:
    """How many objects and arrays lie within each other, at most."""
    depth = 0
    level: list[Any] = [value]
    while containers := [each for each in level if isinstance(each, (dict, list))]:
        depth += 1
        level = []
        for container in containers:
            level.extend(container.values() if isinstance(container, dict) else container)
    return depth


def _read_values(
    path: str, lines: "peekable[Line]", in_array: bool
) -> Iterator[tuple[int, object]]:
    """Decodes values that may take several lines. It takes them one by one, to know their lines."""
    first_line = lines.peek().number
    text = _whole_text(path, lines)
    # The value's line, and its place in the text. At first there is none.
    number, start, end = first_line, 0, 0
    if in_array:
        end = text.index("[") + 1
    while True:
        following = _BETWEEN_VALUES.match(text, end).end()
        number += text.count("\n", start, following)
        start = following
        is_past_last = text.startswith("]", start) if in_array else start == len(text)
        if is_past_last:
            break
        try:
            value, end = _decode(text, start, place(path, number))
        except json.JSONDecodeError as error:
            expected = "array of objects" if in_array else f"object from line {number} on"
            where = place(path, first_line + error.lineno - 1)
            raise _not_json(where, f"a whole JSON {expected}", error) from None
        yield number, value
    if text[start + 1 :].strip():
        raise InputError(f"{place(path, number)}: expected the file to end with the JSON array.")


def _whole_text(path: str, lines: Iterator[Line]) -> str:
    """The lines as one text, with a line feed for every kind of line ending."""
    joined, size = io.StringIO(newline=None), 0
    for line in lines:
        size += joined.write(line.text)
        if size > MAX_JSON_CHARACTERS + len("\r\n"):
            raise InputError(
                f"{path}: the JSON has over {MAX_JSON_CHARACTERS:,} characters, which is the "
                "limit. Save it as JSON Lines, which may have any number of rows."
            )
    return joined.getvalue()


class Node(NamedTuple):
    """A JSON value that knows where it stands, so that an error can say so."""

    value: Any
    # The file and the line that the outermost value starts on.
    line: str
    # The way from there, as in `.data[2].paragraphs[0]`.
    route: str = ""

    @property
    def where(self) -> str:
        return f"{self.line}, at {self.route.removeprefix('.')}" if self.route else self.line

    def expect(self, kind: type, description: str) -> Any:
        """The value, which must be of this kind. An error calls that by the `description`."""
        if not isinstance(self.value, kind):
            raise InputError(
                f"{self.where}: expected {description}, but found {excerpt(self.value)}."
            )
        return self.value

    def members(self) -> dict[str, "Node"]:
        """The members of an object, by their keys."""
        return {
            key: Node(value, self.line, f"{self.route}.{key}")
            for key, value in self.expect(dict, "a JSON object").items()
        }

    def items(self) -> list["Node"]:
        """The items of an array."""
        return [
            Node(value, self.line, f"{self.route}[{index}]")
            for index, value in enumerate(self.expect(list, "a JSON array"))
        ]

    def find(self, name: str) -> Optional["Node"]:
        """The member with this name, whatever its case, or None."""
        members = self.members()
        return next((members[key] for key in members if name_key(key) == name_key(name)), None)

    def member(self, name: str) -> "Node":
        """The member with this name, which must be there."""
        if found := self.find(name):
            return found
        raise InputError(
            f"{self.where}: expected the key {name!r}, but found {excerpt(list(self.value))}."
        )
