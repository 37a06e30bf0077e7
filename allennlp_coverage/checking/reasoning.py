"""The reasoning that a language model writes before its answer, and that its users do not see."""

from collections.abc import Iterator
from typing import Optional

import regex

from allennlp_coverage.text.sentences import Span

_NAME = r"(?:think|thinking|thought|reasoning)"
_OPENING = (
    rf"<{_NAME}>|\[THINK\]|\u25c1think\u25b7|<\|begin_of_thought\|>"
    r"|(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>"
)
_CLOSING = (
    rf"</{_NAME}>|\[/THINK\]|\u25c1/think\u25b7|<\|end_of_thought\|>"
    r"|(?:<\|end\|>)?(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>"
)
_TAG = regex.compile(rf"(?i)(?P<opening>{_OPENING})|{_CLOSING}|(?P<fence>```)")


def reasoning_in(text: str) -> list[Span]:
    """
    Its stretches with their tags, in order.

    A chat template may hold the opening tag, so a closing tag alone ends what began with the text.
    A text that starts with reasoning and never closes it was cut off, and has no answer.
    """
    found: list[Span] = []
    opened: Optional[int] = None
    is_code = False
    for tag in _tags(text):
        if tag["fence"]:
            is_code = opened is None and not is_code
        elif is_code:
            continue
        elif tag["opening"]:
            opened = tag.start() if opened is None else opened
        elif opened is not None:
            found.append(Span(opened, tag.end()))
            opened = None
        elif not found:
            found.append(Span(0, tag.end()))
    if opened is not None and not without(text, found)[:opened].strip():
        found.append(Span(opened, len(text)))
    return found


def without(text: str, spans: list[Span]) -> str:
    """Line breaks take their place, so that offsets stay and no indented block arises."""
    pieces, done = [], 0
    for start, end in spans:
        pieces += [text[done:start], "\n" * (end - start)]
        done = end
    return "".join(pieces) + text[done:]


def _tags(text: str) -> Iterator["regex.Match[str]"]:
    """But for those that the text speaks of: in quotes, or as a word within a sentence."""
    for tag in _TAG.finditer(text):
        before, after = text[max(tag.start() - 2, 0) : tag.start()], text[tag.end() : tag.end() + 2]
        is_quoted = before[-1:] in ("`", '"', "'") and before[-1:] == after[:1]
        is_word = regex.fullmatch(r"[\p{L},] ", before) and regex.match(r" \p{Ll}|[.,]", after)
        if tag["fence"] or not (is_quoted or is_word):
            yield tag
