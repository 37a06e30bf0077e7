"""Tells fenced program code from an answer that merely stands in a fence."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Optional

import regex
from pygments.lexers import find_lexer_class_by_name
from pygments.util import ClassNotFound

_FENCE = regex.compile(
    r"(?m)^[ \t>]{0,20}(?P<marks>`{3,}|~{3,})[ \t]{0,20}(?P<name>[\w+#.-]*)(?P<rest>[^\r\n]*)"
)
# Pygments' modules for prose and for data. Its other lexers are for programs.
_NOT_PROGRAMS = ("special", "markup", "html", "data", "configs", "textfmts")


def without_fences(text: str) -> str:
    """The text with spaces in place of each fence that holds no program, so that it is read."""
    characters = list(text)
    for opening, closing in _fences(text):
        _blank(characters, opening, closing)
    return "".join(characters)


def before_open_fence(text: str) -> str:
    """The text up to a fence that is not closed, or else all of it."""
    starts = (opening.start() for opening, closing in _fences(text) if closing is None)
    return text[: next(starts, None)]


def _fences(text: str) -> Iterator[tuple["regex.Match[str]", "Optional[regex.Match[str]]"]]:
    """Each opening with its closing."""
    opening: Optional[regex.Match[str]] = None
    for fence in _FENCE.finditer(text):
        if opening is None:
            opening = fence
        elif fence["marks"].startswith(opening["marks"]) and not fence["name"]:
            yield opening, fence
            opening = None
    if opening is not None:
        yield opening, None


def _blank(
    characters: list[str], opening: "regex.Match[str]", closing: "Optional[regex.Match[str]]"
) -> None:
    """A fence that is never closed is read too, since it would swallow the rest of the text."""
    module = _lexer_module(opening["name"].lower())
    if module and module not in _NOT_PROGRAMS and closing is not None:
        return
    is_label = bool(module or closing) and not opening["rest"].strip()
    places = [(opening.start("marks"), opening.end("name" if is_label else "marks"))]
    if closing is not None:
        places.append(closing.span("marks"))
    for start, end in places:
        characters[start:end] = " " * (end - start)


@lru_cache(maxsize=64)
def _lexer_module(language: str) -> str:
    """Where Pygments keeps the language's lexer. It is empty for a word that names none."""
    try:
        return find_lexer_class_by_name(language).__module__.rpartition(".")[2]
    except ClassNotFound:
        return ""
