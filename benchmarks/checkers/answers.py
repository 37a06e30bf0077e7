"""The model-labelled answers of benchmarks/answers/ as rows. Its README gives their format."""

import random
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from allennlp_coverage.checking.scorers.trained import targets

Row = dict[str, Any]
# By a line's number: which of its choices is wrong, and which of that choice's parts is written.
Errors = Mapping[int, tuple[int, int]]

FOLDER = Path(__file__).parents[1] / "answers"
TRAIN, DEV, TEST = "train", "dev", "test"

_CHOICE = re.compile(r"\[\[((?:(?!\[\[).)*?\|\|.*?)\]\](?!\])")
_KINDS = {"~ ": targets.ASSERTS_NOTHING, "= ": "derived", "? ": targets.ABSTENTION}
_BLOCK = re.compile(r"(?:[-*]|#+|\d+\.) |\|")
# A wrong part of so few words that replaces true ones is taken to contradict the source.
_FEW_WORDS = 4


class Answer(NamedTuple):
    question: str
    lines: list[str]


class Source(NamedTuple):
    name: str
    passages: list[str]
    answers: list[Answer]


@cache
def sources(file: str, part: str) -> list[Source]:
    """Those of a file that belong to a part, which a source's name alone decides."""
    blocks = re.split(r"(?m)^=== ", (FOLDER / f"{file}.txt").read_text("utf-8"))[1:]
    return [each for each in map(_source, blocks) if _part_of(each.name) == part]


def _part_of(name: str) -> str:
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


def errors_of(line: str) -> list[tuple[int, int]]:
    """Each way to make the line wrong."""
    choices = [choice.split("||") for choice in _CHOICE.findall(line)]
    return [(n, k) for n, own in enumerate(choices) for k, words in enumerate(own) if k and words]


def row_of(source: Source, turns: Sequence[tuple[Answer, Errors]]) -> Row:
    """One answer, or several in a row, with the questions after the first as parts of the text."""
    text, spans, parts = "", list[list[int]](), list[list[Any]]()
    for number, (answer, errors) in enumerate(turns):
        if number:
            text += "\n\n"
            parts.append([len(text), len(text) + len(answer.question), targets.QUESTION])
            text += f"{answer.question}\n\n"
        before = ""
        for place, line in enumerate(answer.lines):
            kind = _KINDS.get(line[:2], "fact")
            written, wrong = _written(line[2:] if line[:2] in _KINDS else line, errors.get(place))
            if not written.strip():
                continue
            text += _between(before, written)
            parts.append([len(text), len(text) + len(written), kind])
            for start, end, why in wrong:
                spans.append([len(text) + start, len(text) + end])
                parts += [[*spans[-1], why]] if why else []
            text, before = text + written, written
    return {
        "group": source.name,
        "source": source.passages,
        "question": turns[0][0].question,
        "text": text,
        "label": "unsupported" if spans else "supported",
        "spans": spans,
        "parts": parts,
    }


def _written(line: str, error: Any) -> tuple[str, list[tuple[int, int, str]]]:
    """The line's text, and the place of its wrong part with why that is wrong, if that is known."""
    text, wrong = "", []
    for number, stretch in enumerate(_CHOICE.split(line)):
        words = stretch.split("||") if number % 2 else [stretch]
        if number % 2 == 0 or error is None or error[0] != number // 2:
            text += words[0]
            continue
        true, false = words[0], words[error[1]]
        wrong.append((len(text), len(text) + len(false), _why_wrong(true, false)))
        text += false
    return text, wrong


def _why_wrong(true: str, false: str) -> str:
    """Added words are neutral, and a few changed ones contradict. Of more, nothing is known."""
    if not true:
        return targets.NEUTRAL
    is_short = len(false.split()) <= _FEW_WORDS
    return targets.CONTRADICTION if is_short else ""


def _between(before: str, line: str) -> str:
    """What parts two lines in Markdown."""
    if not before:
        return ""
    if _BLOCK.match(before) and _BLOCK.match(line) and before[0] == line[0]:
        return "\n"
    is_sentence = before.rstrip("\"')*")[-1:] in (".", "!", "?")
    return " " if is_sentence and not (_BLOCK.match(before) or _BLOCK.match(line)) else "\n\n"


def measured_rows(files: Sequence[str], part: str) -> Iterator[Row]:
    """Each answer as it is true, and with one wrong part."""
    for source in (each for file in files for each in sources(file, part)):
        for answer in source.answers:
            ways = [{n: way} for n, line in enumerate(answer.lines) for way in errors_of(line)]
            wrong = [random.Random(repr(answer)).choice(ways)] if ways else []
            rows = (row_of(source, [(answer, errors)]) for errors in [{}, *wrong])
            yield from (row for row in rows if row["text"])
