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
    The stretches of the text that are reasoning, with their tags and in order.

    A chat template may hold the opening tag, so a closing tag alone ends what began with the text.
    A text that starts with reasoning and never closes it was cut off, and has no answer.
    """
    spans: list[Span] = []
    opened: Optional[int] = None  # Where the reasoning that is still open starts.
    in_code = False
    for tag in _tags(text):
        if tag["fence"]:
            if opened is None:  # A fence within reasoning hides no closing tag.
                in_code = not in_code
        elif in_code:
            continue
        elif tag["opening"]:
            if opened is None:
                opened = tag.start()
        elif opened is not None:
            spans.append(Span(opened, tag.end()))
            opened = None
        elif not spans:
            spans.append(Span(0, tag.end()))
    if opened is not None:
        answer_before = without(text, spans)[:opened]
        if not answer_before.strip():
            spans.append(Span(opened, len(text)))
    return spans


def without(text: str, spans: list[Span]) -> str:
    """
    The text with a line break for each character of the spans.

    So offsets stay as they are. Spaces would do that too, but Markdown would take them for code.
    """
    pieces, done = [], 0
    for start, end in spans:
        pieces += [text[done:start], "\n" * (end - start)]
        done = end
    return "".join(pieces) + text[done:]


def _tags(text: str) -> Iterator["regex.Match[str]"]:
    """The text's code fences, and its tags except those that it only speaks of."""
    for tag in _TAG.finditer(text):
        if tag["fence"] or not _is_spoken_of(text, *tag.span()):
            yield tag


def _is_spoken_of(text: str, start: int, end: int) -> bool:
    """Whether a tag stands in quotes, or as a word within a sentence."""
    before, after = text[max(start - 2, 0) : start], text[end : end + 2]
    is_quoted = any(before.endswith(quote) and after.startswith(quote) for quote in "`\"'")
    follows_a_word = regex.fullmatch(r"[\p{L},] ", before)
    sentence_goes_on = regex.match(r" \p{Ll}|[.,]", after)
    return is_quoted or bool(follows_a_word and sentence_goes_on)
