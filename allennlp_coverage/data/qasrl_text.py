"""QA-SRL's text format of 2015 (He et al.): sentences, their predicates and their questions."""

import re
from collections.abc import Iterator

from more_itertools import peekable, rstrip

from allennlp_coverage.data.errors import InputError, excerpt, place
from allennlp_coverage.data.files import Line
from allennlp_coverage.data.records import Record
from allennlp_coverage.data.tables import MAX_LINES_ABOVE, unquote
from allennlp_coverage.data.treebank import detokenize

# Each matches a line without its empty last cells.
_HEADING = re.compile(r"([^\t]+)\t(\d{1,9})")
_SENTENCE = re.compile(r"[^\t]+")
_PREDICATE = re.compile(r"(\d+)\t[^\t]+\t(\d{1,9})")
_QUESTION = re.compile(r"((?:[^\t]*\t){7}\?)(?:\t([^\t]*))?")


def is_qasrl_text(lines: "peekable[Line]") -> bool:
    texts = [_tidy(line).text for line in lines[: MAX_LINES_ABOVE + 10]]
    return any(map(_PREDICATE.fullmatch, texts)) and any(map(_QUESTION.fullmatch, texts))


def read_qasrl_text(path: str, lines: Iterator[Line]) -> Iterator[Record]:
    """A record for each question, whose id is `sentence:predicate:number`."""
    filled = peekable(line for line in map(_tidy, lines) if line.text)
    while "\t" not in filled.peek().text:
        next(filled)  # A title.
    last = 0

    def take(pattern: re.Pattern[str], expected: str) -> re.Match[str]:
        nonlocal last
        if not filled:
            raise InputError(f"{place(path, last)}: expected {expected} next, but the file ends.")
        last, text = next(filled)
        if match := pattern.fullmatch(text):
            return match
        raise InputError(f"{place(path, last)}: expected {expected}, but found {excerpt(text)}.")

    while filled:
        name, predicates = take(_HEADING, "a sentence's id and its number of predicates").groups()
        passage = _plain(take(_SENTENCE, "a sentence")[0])
        for _ in range(int(predicates)):
            verb = take(_PREDICATE, "a predicate's position, its word and its number of questions")
            for number in range(int(verb[2])):
                slots, answers = take(_QUESTION, "seven slots, '?' and the answers").groups("")
                values = {
                    "passage": passage,
                    "question": _plain(" ".join(slot for slot in slots.split() if slot != "_")),
                    "answers": [_plain(answer) for answer in answers.split("###")],
                    "id": f"{name}:{verb[1]}:{number}",
                }
                yield Record(place(path, last), values)


def _tidy(line: Line) -> Line:
    """Undoes what a spreadsheet adds: quotes around a cell, and empty cells after the last."""
    cells = (unquote(cell.strip()) for cell in line.text.removeprefix("\ufeff").split("\t"))
    return Line(line.number, "\t".join(rstrip(cells, lambda cell: not cell)))


def _plain(tokens: str) -> str:
    return detokenize(tokens.split())[0]
