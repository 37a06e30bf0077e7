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
# JavaScript prints its keys without quotes.
_KEY = rf"(?:{_STRING}\s*+:|\w++\s*+:\s*+(?:{_STRING}|[\d.]++)\s*+,)"
_OPENING = regex.compile(
    rf"(?:\[(?:\s|{_COMMENT})*+){{0,3}}\{{(?:\s|{_COMMENT})*+{_KEY}|\[\s*+\[\s*+{_STRING}"
)
_BRACKET = regex.compile(r"[\[{]")
_LIST = regex.compile(rf"\[\s*+(?:{_STRING}|-?[\d.]++)\s*+[,\]]")
# What may stand around the values of a source that is all JSON.
_AROUND = regex.compile(rf"(?:[\s,\ufeff]|{_COMMENT}|```\w*+)*+")
_ESCAPE = regex.compile(r"(?:\\u[\da-fA-F]{4})+|\\x[\da-fA-F]{2}|\\U000[\da-fA-F]{5}|\\.")
# In characters. A broken value is scanned again for each level within it.
_LONGEST_BROKEN = 20_000
_AFTER_ESCAPE = regex.compile(r'(?<=["\s])\0')
_PYTHON = {"True": "true", "False": "false", "None": "null", "nan": "NaN"}


class Token(NamedTuple):
    span: Span
    text: str


class BrokenJson(NamedTuple):
    """What starts as JSON does not go on so. `place` is that of the fault, in characters."""

    span: Span
    place: int
    cause: str


def whole_json(text: str, is_json: bool = False) -> Union[list[Record], BrokenJson, None]:
    """
    The values of a text that is all JSON, or its first fault. None for any other text, unless it
    `is_json` by its file's name.
    """
    records: list[Record] = []
    start = _after_comments(text, 0)
    while (_BRACKET if is_json else _OPENING).match(text, start) or _LIST.match(text, start):
        found = _value_at(text, Span(start, len(text)))
        if isinstance(found, BrokenJson):
            return found if is_json or _OPENING.match(text, start) else None
        records.append(found)
        start = _after_comments(text, found.span.end)
    if is_json and start < len(text):
        return BrokenJson(Span(start, len(text)), start, "Expecting an object or a list")
    return records if records and start == len(text) else None


def json_within(text: str, span: Span) -> Iterator[Record]:
    """The values that stand among the span's prose or code, and the whole ones in a broken one."""
    start = span.start
    while opening := _OPENING.search(text, start, span.end):
        found = _value_at(text, Span(opening.start(), span.end))
        start = found.span.end
        if isinstance(found, Record):
            yield found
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
        if not match["comment"]:
            tokens.append(Token(Span(*match.span()).moved(offset), match[0]))
            depth += (match[0] in ("{", "[")) - (match[0] in ("}", "]"))
            if not 0 < depth <= MAX_NESTING:
                break
    whole = Span(span.start, tokens[-1].span.end)
    if depth > MAX_NESTING:
        return BrokenJson(span, whole.end, f"It is nested over {MAX_NESTING} deep")
    try:
        json.loads("\n".join(_strict(tokens)), parse_int=str)
    except json.JSONDecodeError as error:
        return BrokenJson(whole, tokens[error.lineno - 1].span.start, error.msg.removesuffix(" at"))
    values = (token for token in tokens if token.text not in (",", ":"))
    return _record(next(values), values)


def _strict(tokens: Sequence[Token]) -> Iterator[str]:
    """Each token as the standard has it. A string's content is no matter of syntax."""
    for place, (_, text) in enumerate(tokens, start=1):
        following = tokens[place].text if place < len(tokens) else ""
        if text == "," and following in ("}", "]"):
            yield ""
        elif following == ":" and text.isidentifier():
            yield '""'
        else:
            yield '""' if _is_string(text) else _PYTHON.get(text, text)


def _is_string(token: str) -> bool:
    return len(token) > 1 and token[0] in "\"'"


def _record(opening: Token, tokens: Iterator[Token]) -> Record:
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
    """A tool may give its JSON as a string within other JSON."""
    if not cell.shown.startswith(("{", "[")):
        return cell
    # Each character keeps its place, and the places that escapes have left become spaces.
    text = _AFTER_ESCAPE.sub(" ", cell.shown.replace(f"\\{HIDDEN}", f"{HIDDEN}\\"))
    if not _OPENING.match(text):
        return cell
    found = _value_at(text, Span(0, len(text)), cell.span.start)
    is_whole = found.span.end == cell.span.start + len(text.rstrip())
    return found if isinstance(found, Record) and is_whole else cell


def _cell(token: Token) -> Cell:
    """A null is an empty cell."""
    span, text = token
    if _is_string(text):
        return Cell(Span(span.start + 1, span.end - 1), _ESCAPE.sub(_unescaped, text[1:-1]))
    is_null = _PYTHON.get(text, text) in ("null", "NaN")
    return Cell(span, HIDDEN * len(text) if is_null else text)


def _unescaped(escape: "regex.Match[str]") -> str:
    """The character stands in the first of the escape's places."""
    written = escape[0]
    if written[1] in "xU" and written[2:]:
        character = chr(int(written[2:], 16))
    elif written[1] in "bfnrt" or written[2:]:
        character = json.loads(f'"{written}"')
    else:
        character = written[1] if written[1] in "\"'/\\" else written
    return character.ljust(len(written), HIDDEN)
