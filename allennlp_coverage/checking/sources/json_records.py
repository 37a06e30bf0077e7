"""JSON as records. It may have comments and trailing commas, or be as Python prints it."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Union

import regex

from allennlp_coverage.checking.sources.records import NO_CELL, Cell, Field, Record
from allennlp_coverage.tables.json_files import MAX_NESTING
from allennlp_coverage.text.markdown import HIDDEN
from allennlp_coverage.text.sentences import Span

_STRING = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')"""
_COMMENT = r"(?://[^\r\n]*+|/\*(?s:.*?)(?:\*/|\Z))"
_TOKEN = regex.compile(rf"""(?P<comment>{_COMMENT})|{_STRING}|[^\s,:"'/\[\]{{}}]+|\S""")
# An object's first key. JavaScript prints it without quotes, and then its value must follow too.
_KEY = rf"(?:{_STRING}\s*+:|\w++\s*+:\s*+(?:{_STRING}|[\d.]++)\s*+,)"
# A start that is surely JSON: an object with a key, perhaps within lists, or a list of rows.
_OPENING = regex.compile(
    rf"(?:\[(?:\s|{_COMMENT})*+){{0,3}}\{{(?:\s|{_COMMENT})*+{_KEY}|\[\s*+\[\s*+{_STRING}"
)
_BRACKET = regex.compile(r"[\[{]")
# The start of a list of strings or numbers. In prose, it may also be a citation such as [1].
_LIST = regex.compile(rf"\[\s*+(?:{_STRING}|-?[\d.]++)\s*+[,\]]")
# What may stand around the values of a source that is all JSON.
_AROUND = regex.compile(rf"(?:[\s,\ufeff]|{_COMMENT}|```\w*+)*+")
_ESCAPE = regex.compile(r"(?:\\u[\da-fA-F]{4})+|\\x[\da-fA-F]{2}|\\U000[\da-fA-F]{5}|\\.")
# In characters. Whole values are not sought in a longer broken one, as each level is scanned again.
_LONGEST_BROKEN = 20_000
# A hidden character that the escape of a quote or of white space has left.
_AFTER_ESCAPE = regex.compile(r'(?<=["\s])\0')
# Python's words as JSON has them.
_PYTHON = {"True": "true", "False": "false", "None": "null", "nan": "NaN"}


class Token(NamedTuple):
    """A string, a number, a word or a punctuation mark."""

    span: Span
    text: str


class BrokenJson(NamedTuple):
    """A stretch that starts as JSON, but has a fault at the character `place`."""

    span: Span
    place: int
    cause: str


def whole_json(text: str, is_json: bool = False) -> Union[list[Record], BrokenJson, None]:
    """
    The values of a text that is all JSON, or the first fault of one that is surely meant as JSON.

    It is None for any other text. `is_json` says that the file's name shows it to be meant so.
    """
    records: list[Record] = []
    start = _after_comments(text, 0)
    opening = _BRACKET if is_json else _OPENING
    while (is_sure := opening.match(text, start)) or _LIST.match(text, start):
        value = _value_at(text, Span(start, len(text)))
        if isinstance(value, BrokenJson):
            return value if is_sure else None
        records.append(value)
        start = _after_comments(text, value.span.end)
    if is_json and start < len(text):
        return BrokenJson(Span(start, len(text)), start, "Expecting an object or a list")
    return records if records and start == len(text) else None


def json_within(text: str, span: Span) -> Iterator[Record]:
    """
    The JSON objects and lists that stand among the prose or code in a `span` of the `text`.

    Of a broken one, the unbroken objects and lists inside it are given.
    """
    start = span.start
    while opening := _OPENING.search(text, start, span.end):
        value = _value_at(text, Span(opening.start(), span.end))
        start = value.span.end
        if isinstance(value, Record):
            yield value
        elif start - opening.start() <= _LONGEST_BROKEN:
            start = opening.start() + 1


def _after_comments(text: str, start: int) -> int:
    around = _AROUND.match(text, start)
    return around.end() if around else start


def _value_at(text: str, span: Span, offset: int = 0) -> Union[Record, BrokenJson]:
    """
    The object or list that opens the span. `json` judges it, and its tokens give the places.

    `offset` is the text's place in a longer one.
    """
    tokens, depth = [], 0
    for match in _TOKEN.finditer(text, *span):
        if match["comment"]:
            continue
        token = Token(Span(*match.span()).moved(offset), match.group())
        tokens.append(token)
        if token.text in ("{", "["):
            depth += 1
        elif token.text in ("}", "]"):
            depth -= 1
        if not 0 < depth <= MAX_NESTING:
            break
    whole = Span(span.start, tokens[-1].span.end)
    if depth > MAX_NESTING:
        return BrokenJson(span, whole.end, f"It is nested over {MAX_NESTING} deep")
    try:
        # With a token on each line, an error's line tells its token.
        json.loads("\n".join(_strict(tokens)), parse_int=str)
    except json.JSONDecodeError as error:
        return BrokenJson(whole, tokens[error.lineno - 1].span.start, error.msg.removesuffix(" at"))
    values = (token for token in tokens if token.text not in (",", ":"))
    return _record(next(values), values)


def _strict(tokens: Sequence[Token]) -> Iterator[str]:
    """The tokens as standard JSON. Strings are emptied, since only the syntax is to be judged."""
    for place, (_, text) in enumerate(tokens, start=1):
        following = tokens[place].text if place < len(tokens) else ""
        is_trailing_comma = text == "," and following in ("}", "]")
        is_bare_key = following == ":" and text.isidentifier()
        if is_trailing_comma:
            yield ""
        elif is_bare_key or _is_string(text):
            yield '""'
        else:
            yield _PYTHON.get(text, text)


def _is_string(token: str) -> bool:
    return len(token) > 1 and token[0] in "\"'"


def _record(opening: Token, tokens: Iterator[Token]) -> Record:
    """The object or list that `opening` starts. `tokens` follow it, without commas and colons."""
    fields = []
    while (token := next(tokens)).text not in ("}", "]"):
        start, key = token.span.start, NO_CELL
        if opening.text == "{":
            key, token = _cell(token), next(tokens)
        if token.text in ("{", "["):
            inner = _record(token, tokens)
            fields.append(Field(Span(start, inner.span.end), key, inner))
        else:
            fields.append(Field(Span(start, token.span.end), key, _with_json(_cell(token))))
    return Record(Span(opening.span.start, token.span.end), fields)


def _with_json(cell: Cell) -> Union[Cell, Record]:
    """The record that a cell's string holds, as with JSON within JSON, or else the cell itself."""
    if not cell.shown.startswith(("{", "[")):
        return cell
    # Each character keeps its place, and the places that escapes have left become spaces.
    text = _AFTER_ESCAPE.sub(" ", cell.shown.replace(f"\\{HIDDEN}", f"{HIDDEN}\\"))
    if not _OPENING.match(text):
        return cell
    value = _value_at(text, Span(0, len(text)), cell.span.start)
    is_whole = value.span.end == cell.span.start + len(text.rstrip())
    return value if isinstance(value, Record) and is_whole else cell


def _cell(token: Token) -> Cell:
    """The cell of a key or a plain value. That of a null is empty."""
    span, text = token
    if _is_string(text):
        return Cell(Span(span.start + 1, span.end - 1), _ESCAPE.sub(_unescaped, text[1:-1]))
    is_null = _PYTHON.get(text, text) in ("null", "NaN")
    return Cell(span, HIDDEN * len(text) if is_null else text)


def _unescaped(escape: "regex.Match[str]") -> str:
    """The character that an escape stands for, padded with hidden ones to the escape's length."""
    written = escape.group()
    letter, digits = written[1], written[2:]
    if digits and letter in "xU":  # These are Python's alone.
        character = chr(int(digits, 16))
    elif digits or letter in "bfnrt":
        character = json.loads(f'"{written}"')
    elif letter in "\"'/\\":
        character = letter
    else:
        character = written
    return character.ljust(len(written), HIDDEN)
