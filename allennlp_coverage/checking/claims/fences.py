"""Tells fenced program code from an answer that merely stands in a fence."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple, Optional

import regex
from pygments.lexers import find_lexer_class_by_name
from pygments.util import ClassNotFound

_FENCE = regex.compile(
    r"(?m)^[ \t>]{0,20}(?P<marks>`{3,}|~{3,})[ \t]{0,20}(?P<name>[\w+#.-]*)(?P<rest>[^\r\n]*)"
)
# Pygments' modules for prose and for data. Its other lexers are for programs.
_NOT_PROGRAMS = ("special", "markup", "html", "data", "configs", "textfmts")


class _Fenced(NamedTuple):
    """The two lines around a fenced block."""

    opening: "regex.Match[str]"
    closing: "Optional[regex.Match[str]]"


def without_fences(text: str) -> str:
    """The text with spaces in place of each fence that holds no program, so that it is read."""
    characters = list(text)
    for block in _fenced_blocks(text):
        if not _is_program(block):
            for start, end in _marks(block):
                characters[start:end] = " " * (end - start)
    return "".join(characters)


def before_open_fence(text: str) -> str:
    """The text up to a fence that is not closed, or else all of it."""
    for opening, closing in _fenced_blocks(text):
        if closing is None:
            return text[: opening.start()]
    return text


def _fenced_blocks(text: str) -> Iterator[_Fenced]:
    opening: Optional[regex.Match[str]] = None
    for fence in _FENCE.finditer(text):
        if opening is None:
            opening = fence
        elif fence["marks"].startswith(opening["marks"]) and not fence["name"]:
            yield _Fenced(opening, fence)
            opening = None
    if opening is not None:
        yield _Fenced(opening, None)


def _is_program(block: _Fenced) -> bool:
    """
    Whether the block's label names a programming language.

    A block that is never closed does not count, since it would swallow the rest of the text.
    """
    module = _lexer_module(block.opening["name"].lower())
    return block.closing is not None and bool(module) and module not in _NOT_PROGRAMS


def _marks(block: _Fenced) -> list[tuple[int, int]]:
    """The places of the block's fences, with its label if it has one."""
    opening, closing = block
    # The word after the fence may also be the first of the answer.
    is_language = bool(_lexer_module(opening["name"].lower()))
    stands_alone = not opening["rest"].strip()
    is_label = stands_alone and (is_language or closing is not None)
    places = [(opening.start("marks"), opening.end("name" if is_label else "marks"))]
    if closing is not None:
        places.append(closing.span("marks"))
    return places


@lru_cache(maxsize=64)
def _lexer_module(language: str) -> str:
    """Where Pygments keeps the language's lexer. It is empty for a word that names none."""
    try:
        return find_lexer_class_by_name(language).__module__.rpartition(".")[2]
    except ClassNotFound:
        return ""
