"""The model-labelled answers of benchmarks/answers/ as rows. Its README gives their format."""

import random
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Optional

from more_itertools import chunked

from allennlp_coverage.checking.scorers.trained import targets

Row = dict[str, Any]

FOLDER = Path(__file__).parents[1] / "answers"
TRAIN, DEV, TEST = "train", "dev", "test"
FACT = "fact"

_CHOICE = re.compile(r"\[\[((?:(?!\[\[).)*?\|\|.*?)\]\](?!\])")
_KINDS = {"~ ": targets.ASSERTS_NOTHING, "= ": "derived", "? ": targets.ABSTENTION}
_BLOCK = re.compile(r"(?:[-*]|#+|\d+\.) |\|")
# A wrong part of so few words that replaces true ones is taken to contradict the source.
_FEW_WORDS = 4


class Error(NamedTuple):
    """One way to make a line wrong. A *choice* is a `[[true||wrong||wrong]]` in that line."""

    # The number of the choice in its line, from 0.
    choice: int
    # Which of that choice's wordings is written. The true one is 0.
    wording: int


# The errors of an answer, by the numbers of their lines.
Errors = Mapping[int, Error]


class _Wrong(NamedTuple):
    """The wrong stretch of a line, and why it is wrong. `why` is empty if that is not known."""

    start: int
    end: int
    why: str


class Answer(NamedTuple):
    """An answer as the file has it, with its marks and choices."""

    question: str
    lines: list[str]


class Source(NamedTuple):
    """An invented source, with the answers that were written about it."""

    name: str
    passages: list[str]
    answers: list[Answer]


@cache
def sources(file: str, part: str) -> list[Source]:
    """The sources in a `file` that belong to a `part`, which is TRAIN, DEV or TEST."""
    blocks = re.split(r"(?m)^=== ", (FOLDER / f"{file}.txt").read_text("utf-8"))[1:]
    return [each for each in map(_source, blocks) if _part_of(each.name) == part]


def _part_of(name: str) -> str:
    """A source's name alone decides its part, so new sources move no others."""
    eighth = zlib.crc32(name.encode()) % 8
    return {0: DEV, 1: TEST}.get(eighth, TRAIN)


def _source(block: str) -> Source:
    head, *answers = re.split(r"(?m)^---(?: |$)", block)
    title, text = head.split("\n", 1)
    found = []
    for answer in answers:
        question, *lines = answer.rstrip().split("\n")
        found.append(Answer(question.strip(), [line for line in lines if line.strip()]))
    passages = [each.strip() for each in re.split(r"(?m)^\+\+\+$", text)]
    return Source(title.split("|")[0].strip(), passages, found)


def errors_of(line: str) -> list[Error]:
    """Each way to make the line wrong."""
    errors = []
    for number, choice in enumerate(_CHOICE.findall(line)):
        _true, *wrong = choice.split("||")
        errors += [Error(number, place) for place, words in enumerate(wrong, start=1) if words]
    return errors


def kind_of(line: str) -> str:
    """What the line is, by the mark at its start. Without a mark it is a fact."""
    return _KINDS.get(line[:2], FACT)


def row_of(source: Source, turns: Sequence[tuple[Answer, Errors]]) -> Row:
    """
    A labelled row with one answer or several, each written with its errors.

    The first answer's question is the row's. The later questions become parts of the text.
    """
    text = ""
    spans: list[list[int]] = []
    parts: list[list[Any]] = []
    for number, (answer, errors) in enumerate(turns):
        if number > 0:
            text += "\n\n"
            parts.append([len(text), len(text) + len(answer.question), targets.QUESTION])
            text += f"{answer.question}\n\n"
        before = ""
        for place, line in enumerate(answer.lines):
            kind = kind_of(line)
            unmarked = line if kind == FACT else line[2:]
            written, wrong = _written(unmarked, errors.get(place))
            if not written.strip():
                continue
            text += _between(before, written)
            parts.append([len(text), len(text) + len(written), kind])
            if wrong:
                span = [len(text) + wrong.start, len(text) + wrong.end]
                spans.append(span)
                if wrong.why:
                    parts.append([*span, wrong.why])
            text += written
            before = written
    first_answer, _ = turns[0]
    return {
        "group": source.name,
        "source": source.passages,
        "question": first_answer.question,
        "text": text,
        "label": "unsupported" if spans else "supported",
        "spans": spans,
        "parts": parts,
    }


def _written(line: str, error: Optional[Error]) -> tuple[str, Optional[_Wrong]]:
    """The line with each choice made, and the stretch that the `error` has made wrong."""
    text, *rest = _CHOICE.split(line)
    wrong = None
    for number, (choice, after) in enumerate(chunked(rest, 2)):
        wordings = choice.split("||")
        words = wordings[0]
        if error is not None and error.choice == number:
            words = wordings[error.wording]
            wrong = _Wrong(len(text), len(text) + len(words), _why_wrong(wordings[0], words))
        text += words + after
    return text, wrong


def _why_wrong(true: str, false: str) -> str:
    """Added words are neutral, and a few changed ones contradict. Of more, nothing is known."""
    if not true:
        return targets.NEUTRAL
    is_short = len(false.split()) <= _FEW_WORDS
    return targets.CONTRADICTION if is_short else ""


def _between(before: str, line: str) -> str:
    """The space or the line breaks that Markdown needs between two lines of an answer."""
    if not before:
        return ""
    are_blocks = [bool(_BLOCK.match(each)) for each in (before, line)]
    if all(are_blocks) and before[0] == line[0]:  # Two items of a list, or rows of a table.
        return "\n"
    ends_a_sentence = before.rstrip("\"')*").endswith((".", "!", "?"))
    return " " if ends_a_sentence and not any(are_blocks) else "\n\n"


def measured_rows(files: Sequence[str], part: str) -> Iterator[Row]:
    """Two rows for each answer in a `part` of the `files`: a true one, and one with one error."""
    for file in files:
        for source in sources(file, part):
            for answer in source.answers:
                yield from _true_and_wrong(source, answer)


def _true_and_wrong(source: Source, answer: Answer) -> list[Row]:
    possible: list[Errors] = [
        {place: error} for place, line in enumerate(answer.lines) for error in errors_of(line)
    ]
    rows = [row_of(source, [(answer, {})])]
    if possible:
        errors = random.Random(repr(answer)).choice(possible)
        rows.append(row_of(source, [(answer, errors)]))
    return [row for row in rows if row["text"]]
