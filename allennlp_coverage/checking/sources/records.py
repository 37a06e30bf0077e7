"""JSON as passages that a model can read, each a slice of the JSON's own text."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest
from typing import Optional

import regex

from allennlp_coverage.checking.sources.passages import LONGEST_SENTENCE, Passage, Piece
from allennlp_coverage.text.markdown import said
from allennlp_coverage.text.sentences import Span, parts, sentences

_JSON_TOKEN = regex.compile(r'"(?:[^"\\]|\\.)*+"|[^\s,:"\[\]{}]+|[\[\]{}:]')
_SPOKEN = {"true": "yes", "false": "no", "null": "unknown"}
# The values of a record that are read as one line, and the characters of a value that is prose.
_LINE_VALUES, _PROSE = 5, 150


def is_json(text: str) -> bool:
    """One value, or one on each line."""
    if text.lstrip()[:1] in ("{", "["):
        for values in ([text], text.strip().split("\n")):
            with suppress(ValueError, RecursionError):
                return all(isinstance(json.loads(each), (dict, list)) for each in values if each)
    return False


def json_passages(text: str, source: int, language: str) -> Iterator[Passage]:
    """A record's first value names it, and so owns the others and the records within it."""
    tokens = list(_JSON_TOKEN.finditer(text))
    # For each record or list that is open: its key, its name, and the values not yet given.
    keys: list[Optional[Piece]] = []
    names: list[Optional[Piece]] = []
    line: list[Piece] = []
    key: Optional[Piece] = None

    def owners() -> tuple[Piece, ...]:
        found = [each for pair in zip(keys, names, strict=True) for each in pair if each]
        return tuple(each for each in found[:1] + found[1:][-2:] if each not in line)

    for token, following in zip_longest(tokens, tokens[1:]):
        word, span = token[0], Span(*token.span())
        is_prose = len(word) > _PROSE
        if line and (word in "[]{}" or is_prose or (len(line) == _LINE_VALUES and key is None)):
            whole = Span(line[0].span.start, line[-1].span.end)
            yield Passage(Piece(source, whole, " ".join(each.text for each in line)), owners())
            line = []
        if following is not None and following[0] == ":":
            key = Piece(source, span, _spoken_key(json.loads(word)[:100]) + ":")
        elif word in "[{":
            keys.append(key)
            names.append(None)
            key = None
        elif word in "]}":
            del keys[-1], names[-1]
        elif is_prose:
            for piece in _of_string(text, span, source, language):
                yield Passage(piece, (*owners(), *filter(None, [key])))
            key = None
        elif word != ":":
            value = json.loads(word) if word[0] == '"' else _SPOKEN.get(word, word)
            if key is None:
                line.append(Piece(source, span, f"{value},"))
                continue
            line.append(
                Piece(source, Span(key.span.start, span.end), f"{key.text[:-1]} is {value}.")
            )
            if names[-1] is None and word not in _SPOKEN:
                names[-1] = line[-1]
            key = None


def _spoken_key(key: str) -> str:
    return regex.sub(r"[_-]+|(?<=\p{Ll})(?=\p{Lu}\p{Ll})", " ", key)


def _of_string(text: str, span: Span, source: int, language: str) -> Iterator[Piece]:
    """Its sentences. Each escape is read as its character, in the first of its places."""

    def unescaped(escape: "regex.Match[str]") -> str:
        return json.loads(f'"{escape[0]}"').ljust(len(escape[0]), "\0")

    inner = regex.sub(r"(?:\\u\w{4})+|\\.", unescaped, text[span.start + 1 : span.end - 1])
    for sentence in sentences(inner.replace("\0", " "), language):
        for start, end in parts(inner, sentence, LONGEST_SENTENCE):
            place = Span(span.start + 1 + start, span.start + 1 + end)
            yield Piece(source, place, said(inner[start:end]))
