"""A question's answers as a row gives them, and where each one stands in the passage."""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple, Optional

from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.tables.json_files import Node
from allennlp_coverage.tables.values import category, exact_text, plain, whole_number
from allennlp_coverage.text.words import UNSPACED

START_NAMES = ("answer_start", "answers.answer_start", "start", "start_offset", "start_char")

# How a list or an object starts when a table holds it in one cell.
_PACKED = re.compile(r"""\s*(\[\s*(['"{]|\]$)|\{\s*['"])""")
# What NumPy prints around a list: `array(` before it, and `, dtype=object)` after it.
_NUMPY_ARRAY = re.compile(r"(?<=': )array\(|(?<=\])(,\s+dtype=[^)]*)?\)(?=, '\w+': |\}$)")
# Two strings without a comma, as in NumPy's ['a' 'b']. Python would join them into one answer.
_ADJACENT_STRINGS = re.compile(r"""[^\s:,]['"]\s+['"][^\s,\]}]""")
_LETTER = re.compile(rf"[^\W{UNSPACED}]")


class Answer(NamedTuple):
    """A right answer to a question."""

    text: str
    # Character offsets, the end excluded; None if the answer has no known place.
    span: Optional[tuple[int, int]]
    # Whether it had no offset and occurs several times, of which the span is the first.
    is_one_of_several: bool = False


def unpacked(value: object, where: str) -> object:
    """The list or dict in a cell that spells one as JSON or Python does. Other values stay."""
    if not (isinstance(value, str) and _PACKED.match(value)):
        return value
    if not _ADJACENT_STRINGS.search(value):
        with suppress(ValueError):
            return json.loads(value.strip())
        with suppress(ValueError, SyntaxError, TypeError):
            return ast.literal_eval(_NUMPY_ARRAY.sub("", value.strip()))
    raise InputError(
        f"{where}: the answers {excerpt(value)} look like a list or an object, but are neither "
        "JSON nor plain Python. Export the data as JSON Lines, with `text` and `answer_start`."
    )


def answers_of(answers: object, starts: object, passage: str, where: str) -> Iterator[Answer]:
    """
    Each answer that is not empty, with its place in the passage.

    `answers` is SQuAD's list of objects, Hugging Face's object of lists, a list of texts, or one
    text. The offsets of bare texts are in `starts`, if the row has any.
    """
    answers, starts = plain(answers), plain(starts)
    if isinstance(answers, Mapping):
        node = Node(dict(answers), where)
        start = next((member.value for name in START_NAMES if (member := node.find(name))), None)
        yield from answers_of(node.member("text").value, start, passage, where)
    elif isinstance(answers, list):
        start_list = _start_list(starts, len(answers))
        if answers and len(start_list) != len(answers):
            raise InputError(f"{where}: {len(answers)} answers, but {len(start_list)} offsets.")
        for answer, start in zip(answers, start_list, strict=False):
            yield from answers_of(answer, start, passage, where)
    elif (text := exact_text(answers, "answer", where)).strip():
        yield _locate(text, starts, passage, where)


def _start_list(starts: object, num_answers: int) -> list:
    """The offsets as a list, whether they are given as one, as its text, as a number or not."""
    if isinstance(starts, list):
        return starts
    if isinstance(starts, str) and starts.lstrip().startswith("["):
        return re.findall(r"[^\s,\[\]]+", starts)
    return [starts] if category(starts) else [None] * num_answers


def _locate(text: str, start: object, passage: str, where: str) -> Answer:
    """
    Places an answer at its offset, if it stands there.

    With a wrong offset, it is placed only if it occurs just once. Without an offset, it is placed
    at its first occurrence, by preference one in the same case.
    """
    offset, bare = whole_number(start), text.strip()
    if offset is None and category(start):
        found = excerpt(start)
        raise InputError(f"{where}: expected a whole number as answer_start, but found {found}.")
    if offset is not None:
        for written in (text, bare):
            if _stands_at(written, offset, passage):
                return Answer(bare, (offset, offset + len(written)))

    any_case = _occurrences(text, passage)
    same_case = [(a, b) for a, b in any_case if passage[a:b].split() == text.split()]
    if offset is None and any_case:
        spans = same_case or any_case
        return Answer(bare, spans[0], is_one_of_several=len(spans) > 1)
    return Answer(bare, same_case[0] if len(same_case) == 1 else None)


def _stands_at(text: str, offset: int, passage: str) -> bool:
    """Whether the text is at the offset. Any kind of space matches any other."""
    if offset < 0:
        return False
    there = passage[offset : offset + len(text)]
    return re.split(r"\s", there) == re.split(r"\s", text)


def _occurrences(text: str, passage: str) -> list[tuple[int, int]]:
    """Where the text stands as whole words, whatever its case and spacing."""
    pattern = re.compile(r"\s+".join(map(re.escape, text.split())), re.IGNORECASE)
    spans = []
    for match in pattern.finditer(passage):
        start, end = match.span()
        starts_within_word = start > 0 and _LETTER.match(passage, start - 1)
        ends_within_word = _LETTER.match(passage, end)
        if not starts_within_word and not ends_within_word:
            spans.append((start, end))
    return spans
