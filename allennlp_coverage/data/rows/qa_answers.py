"""Gold answers: the ways that files write them, and their places in the passage."""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple, Optional

from allennlp_coverage.data.formats.errors import InputError, excerpt
from allennlp_coverage.data.formats.json_files import Node
from allennlp_coverage.data.formats.values import category, exact_text, plain, whole_number
from allennlp_coverage.data.text.word_splitting import UNSPACED

START_NAMES = ("answer_start", "answers.answer_start", "start", "start_offset", "start_char")

# How a list or an object starts when a table holds it in one cell.
_PACKED = re.compile(r"""\s*(\[\s*(['"{]|\]$)|\{\s*['"])""")
_NUMPY_ARRAY = re.compile(r"(?<=': )array\(|(?<=\])(,\s+dtype=[^)]*)?\)(?=, '\w+': |\}$)")
_LETTER = re.compile(rf"[^\W{UNSPACED}]")


class Answer(NamedTuple):
    text: str
    # Character offsets, the end excluded; None if the answer has no known place.
    span: Optional[tuple[int, int]]
    is_one_of_several: bool = False


def parse_answers(answers: object, starts: object, passage: str, where: str) -> list[Answer]:
    """Takes SQuAD's list of objects, Hugging Face's object of lists, or texts and `starts`."""
    pairs = _texts_and_starts(answers, starts, where)
    texts = ((exact_text(text, "answer", where), start) for text, start in pairs)
    return [_locate(text, start, passage, where) for text, start in texts if text.strip()]


def _texts_and_starts(
    answers: object, starts: object, where: str
) -> Iterator[tuple[object, object]]:
    answers, starts = plain(answers), plain(starts)
    if isinstance(answers, Mapping):
        node = Node(dict(answers), where)
        start = next((found.value for name in START_NAMES if (found := node.find(name))), None)
        yield from _texts_and_starts(node.member("text").value, start, where)
    elif isinstance(answers, list):
        if isinstance(starts, str) and starts.lstrip().startswith("["):
            starts = re.findall(r"[^\s,\[\]]+", starts)
        if not isinstance(starts, list):
            starts = [starts] if category(starts) else [None] * len(answers)
        if answers and len(starts) != len(answers):
            raise InputError(f"{where}: {len(answers)} answers, but {len(starts)} offsets.")
        for answer, start in zip(answers, starts, strict=False):
            yield from _texts_and_starts(answer, start, where)
    else:
        yield answers, starts


def unpack(value: object, where: str) -> object:
    """A cell that holds JSON, or a list or dict as Python prints it."""
    if not (isinstance(value, str) and _PACKED.match(value)):
        return value
    # Python would join the strings of NumPy's ['a' 'b'] into one answer.
    if not re.search(r"""[^\s:,]['"]\s+['"][^\s,\]}]""", value):
        for parse in (json.loads, lambda text: ast.literal_eval(_NUMPY_ARRAY.sub("", text))):
            with suppress(ValueError, SyntaxError, TypeError):
                return parse(value.strip())
    raise InputError(
        f"{where}: the answers {excerpt(value)} look like a list or an object, but are neither "
        "JSON nor plain Python. Export the data as JSON Lines, with `text` and `answer_start`."
    )


def _locate(text: str, start: object, passage: str, where: str) -> Answer:
    """
    An answer stands at its offset, or else at its only occurrence, or without an offset at its
    first. Any kind of space matches any other, as where one was copied from a web page.
    """
    offset, bare = whole_number(start), text.strip()
    if offset is None and category(start):
        found = excerpt(start)
        raise InputError(f"{where}: expected a whole number as answer_start, but found {found}.")
    for written in (text, bare):
        there = "" if offset is None or offset < 0 else passage[offset : offset + len(written)]
        if offset is not None and re.split(r"\s", there) == re.split(r"\s", written):
            return Answer(bare, (offset, offset + len(written)))
    pattern = re.compile(r"\s+".join(map(re.escape, text.split())), re.IGNORECASE)
    spans = [
        found.span()
        for found in pattern.finditer(passage)
        if not _LETTER.search(passage[found.start() - 1 : found.start()])
        and not _LETTER.match(passage, found.end())
    ]
    same_case = [span for span in spans if passage[slice(*span)].split() == text.split()]
    if offset is None and spans:
        return Answer(bare, (same_case or spans)[0], len(same_case or spans) > 1)
    return Answer(bare, same_case[0] if len(same_case) == 1 else None)
