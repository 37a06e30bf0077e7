"""
QA-SRL's two formats: the text of He et al. (2015), and the JSON of QA-SRL Bank (FitzGerald et al.
2018) and the Gold Standard. Both hold Penn Treebank tokens, which become ordinary text.
"""

import re
from collections.abc import Iterator, Sequence

from more_itertools import peekable, rstrip

from allennlp_coverage.common.errors import InputError, excerpt, place
from allennlp_coverage.tables.delimited import MAX_LINES_ABOVE
from allennlp_coverage.tables.files import Line
from allennlp_coverage.tables.json_files import Node
from allennlp_coverage.tables.records import Record
from allennlp_coverage.tables.separated import BYTE_ORDER_MARK, unquote
from allennlp_coverage.tables.values import truth, whole_number

# The four kinds of line in the text format, once `_tidy` has removed their empty last cells.
_HEADING = re.compile(r"(?P<id>[^\t]+)\t(?P<predicates>\d{1,9})")
_SENTENCE = re.compile(r"[^\t]+")
_PREDICATE = re.compile(r"(?P<position>\d+)\t[^\t]+\t(?P<questions>\d{1,9})")
_QUESTION = re.compile(r"(?P<slots>(?:[^\t]*\t){7}\?)(?:\t(?P<answers>[^\t]*))?")

# The Treebank's tokens for brackets and quotes.
_PLAIN = {
    "-LRB-": "(",
    "-RRB-": ")",
    "-LSB-": "[",
    "-RSB-": "]",
    "-LCB-": "{",
    "-RCB-": "}",
    "``": '"',
    "''": '"',
    "`": "'",
}
# Tokens that have no space after them, and those that have none before them.
_JOINS_NEXT = re.compile(r"-L[RSC]B-|``?|[(\[{#]|[A-Z]{0,2}[$£€]")
_JOINS_PREVIOUS = re.compile(
    r"-R[RSC]B-|''?|[)\]},.;:?!%]|n['\u2019]t|['\u2019](s|d|m|re|ve|ll)", re.IGNORECASE
)


def is_qasrl_text(lines: "peekable[Line]") -> bool:
    """Whether the first lines include a predicate and a question in the text format."""
    texts = [_tidy(line).text for line in lines[: MAX_LINES_ABOVE + 10]]
    return any(map(_PREDICATE.fullmatch, texts)) and any(map(_QUESTION.fullmatch, texts))


def read_qasrl_text(path: str, lines: Iterator[Line]) -> Iterator[Record]:
    """A record for each question in a file's `lines`. Its id is `sentence:predicate:number`."""
    filled = peekable(line for line in map(_tidy, lines) if line.text)
    while "\t" not in filled.peek().text:
        next(filled)  # A title.
    last = 0  # The number of the line that was taken last.

    def take(pattern: re.Pattern[str], expected: str) -> re.Match[str]:
        nonlocal last
        if not filled:
            raise InputError(f"{place(path, last)}: expected {expected} next, but the file ends.")
        last, text = next(filled)
        if match := pattern.fullmatch(text):
            return match
        raise InputError(f"{place(path, last)}: expected {expected}, but found {excerpt(text)}.")

    while filled:
        heading = take(_HEADING, "a sentence's id and its number of predicates")
        passage = _plain(take(_SENTENCE, "a sentence").group())
        for _ in range(int(heading["predicates"])):
            verb = take(_PREDICATE, "a predicate's position, its word and its number of questions")
            for number in range(int(verb["questions"])):
                question = take(_QUESTION, "seven slots, '?' and the answers")
                words = [slot for slot in question["slots"].split() if slot != "_"]
                answers = (question["answers"] or "").split("###")
                values = {
                    "passage": passage,
                    "question": _plain(" ".join(words)),
                    "answers": [_plain(answer) for answer in answers],
                    "id": f"{heading['id']}:{verb['position']}:{number}",
                }
                yield Record(place(path, last), values)


def _tidy(line: Line) -> Line:
    """Undoes what a spreadsheet adds: quotes around a cell, and empty cells after the last."""
    cells = (unquote(cell.strip()) for cell in line.text.removeprefix(BYTE_ORDER_MARK).split("\t"))
    return Line(line.number, "\t".join(rstrip(cells, lambda cell: not cell)))


def _plain(tokens: str) -> str:
    text, _ = detokenize(tokens.split())
    return text


def read_bank_sentence(sentence: Node) -> Iterator[Record]:
    """A record for each question, whose id is `sentence:predicate:number`."""
    tokens = [each.expect(str, "a word") for each in sentence.member("sentenceTokens").items()]
    passage, offsets = detokenize(tokens)
    name = sentence.member("sentenceId").value
    for position, verb in sentence.member("verbEntries").members().items():
        for number, label in enumerate(verb.member("questionLabels").members().values()):
            answers = [
                _answer(span, passage, offsets)
                for judgment in label.member("answerJudgments").items()
                if truth(judgment.member("isValid").value, "isValid", judgment.where)
                for span in judgment.member("spans").items()
            ]
            values = {
                "passage": passage,
                "question": label.member("questionString").value,
                "answers": answers or None,  # An invalid question is not an unanswerable one.
                "id": f"{name}:{position}:{number}",
            }
            yield Record(label.where, values)


def _answer(span: Node, passage: str, offsets: list[tuple[int, int]]) -> dict[str, object]:
    """An answer as SQuAD gives it, from a span of tokens and the tokens' `offsets`."""
    match [whole_number(each.value) for each in span.items()]:
        case [int(first), int(stop)] if 0 <= first < stop <= len(offsets):
            start, end = offsets[first][0], offsets[stop - 1][1]
            return {"text": passage[start:end], "answer_start": start}
    raise InputError(
        f"{span.where}: expected a span of the sentence's {len(offsets)} tokens as "
        f"[first, one past the last], but found {excerpt(span.value)}."
    )


def detokenize(tokens: Sequence[str]) -> tuple[str, list[tuple[int, int]]]:
    """
    The text, and where each token starts and ends in it.

    A space depends on its two neighbours alone, so an answer's text is always a slice of its
    sentence's. NLTK's detokeniser neither promises that nor gives offsets.
    """
    text, offsets = "", []
    for index, token in enumerate(tokens):
        if index > 0 and _has_space_between(tokens[index - 1], token):
            text += " "
        start = len(text)
        unescaped = re.sub(r"\\([/*])", r"\1", token)
        text += _PLAIN.get(token.upper(), unescaped)
        offsets.append((start, len(text)))
    return text, offsets


def _has_space_between(before: str, after: str) -> bool:
    return not (_JOINS_NEXT.fullmatch(before) or _JOINS_PREVIOUS.fullmatch(after))
