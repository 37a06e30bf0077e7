"""Gold answers: the ways that files write them, and their places in the passage."""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Optional

from allennlp_coverage.data.errors import InputError, excerpt
from allennlp_coverage.data.json_nodes import Node
from allennlp_coverage.data.values import category, exact_text, whole_number

# How a list or an object starts when a table holds it in one cell.
_PACKED = re.compile(r"""\[\s*(['"{]|\]$)|\{\s*['"]""")


class Answer(NamedTuple):
    text: str
    # Character offsets, the end excluded; None if the answer is not where the file says.
    span: Optional[tuple[int, int]]


def parse_answers(answers: Any, starts: Any, passage: str, where: str) -> list[Answer]:
    """
    Takes SQuAD's list of objects, Hugging Face's object of lists, or texts with their `starts`.

    An answer without an offset stands at its first occurrence. Blank answers are left out.
    """
    parsed = []
    for value, start in _texts_and_starts(_unpack(answers, where), starts, where):
        text = exact_text(value, "answer", where)
        if text.strip():
            parsed.append(Answer(text.strip(), _locate(text, start, passage, where)))
    return parsed


def _texts_and_starts(answers: Any, starts: Any, where: str) -> Iterator[tuple[Any, Any]]:
    if isinstance(answers, Mapping):
        node = Node(answers, where)
        start = node.find("answer_start")
        yield from _texts_and_starts(node.member("text").value, start and start.value, where)
    elif isinstance(answers, list):
        if isinstance(starts, str) and starts.startswith("["):
            starts = re.findall(r"[^\s,\[\]]+", starts)
        if not isinstance(starts, list):
            starts = [starts] if category(starts) else [None] * len(answers)
        if answers and len(starts) != len(answers):
            raise InputError(f"{where}: {len(answers)} answers, but {len(starts)} offsets.")
        for answer, start in zip(answers, starts, strict=False):
            yield from _texts_and_starts(answer, start, where)
    else:
        yield answers, starts


def _unpack(value: Any, where: str) -> Any:
    """A cell that holds JSON, or a list or dict as Python prints it."""
    if not (isinstance(value, str) and _PACKED.match(value)):
        return value
    # Python would join the strings of NumPy's ['a' 'b'] into one answer.
    if not re.search(r"""[^\s:,]['"]\s+['"][^\s,\]}]""", value):
        for parse in (json.loads, ast.literal_eval):
            try:
                return parse(value)
            except (ValueError, SyntaxError, TypeError):
                continue
    raise InputError(
        f"{where}: the answers {excerpt(value)} look like a list or an object, but are neither "
        "JSON nor plain Python. Export the data as JSON Lines."
    )


def _locate(text: str, start: Any, passage: str, where: str) -> Optional[tuple[int, int]]:
    """Any kind of space matches any other, as where one of the two was copied from a web page."""
    if not category(start):
        spaced = r"\s+".join(map(re.escape, text.split()))
        words = rf"(?<!\w){spaced}(?!\w)"
        found = re.search(words, passage) or re.search(words, passage, re.IGNORECASE)
        return found.span() if found else None
    offset = whole_number(start)
    if offset is None:
        raise InputError(
            f"{where}: expected a whole number as answer_start, but found {excerpt(start)}."
        )
    end = offset + len(text)
    matches = offset >= 0 and re.split(r"\s", passage[offset:end]) == re.split(r"\s", text)
    return (offset, end) if matches else None
