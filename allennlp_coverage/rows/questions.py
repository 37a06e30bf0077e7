"""What a record means as a question about a passage, and where its answers are."""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, NamedTuple, Optional

from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.common.notices import warn
from allennlp_coverage.rows.schema import Schema
from allennlp_coverage.rows.splits import SPLIT_NAMES, TEST, VALIDATION
from allennlp_coverage.tables.json_files import Node
from allennlp_coverage.tables.records import (
    EMPTY,
    UNALIGNED,
    UNANSWERABLE,
    UNANSWERED,
    Record,
    RowAccount,
)
from allennlp_coverage.tables.values import (
    category,
    exact_text,
    identifier,
    plain,
    sentence,
    truth,
    whole_number,
)
from allennlp_coverage.text.words import UNSPACED

START_NAMES = ("answer_start", "answers.answer_start", "start", "start_offset", "start_char")
COLUMN_NAMES = {
    "passage": ("passage", "context"),
    "question": ("question",),
    "answers": ("answers", "answer", "answer_text", "answers.text"),
    "answer_start": START_NAMES,
    "is_impossible": ("is_impossible",),
    "id": ("id", "qid", "uid", "idx", "index"),
    "split": SPLIT_NAMES,
}
_UNSURE = "whose answer has no offset and occurs more than once"

# How a list or an object starts when a table holds it in one cell.
_PACKED = re.compile(r"""\s*(\[\s*(['"{]|\]$)|\{\s*['"])""")
_NUMPY_ARRAY = re.compile(r"(?<=': )array\(|(?<=\])(,\s+dtype=[^)]*)?\)(?=, '\w+': |\}$)")
_LETTER = re.compile(rf"[^\W{UNSPACED}]")


class Answer(NamedTuple):
    text: str
    # Character offsets, the end excluded; None if the answer has no known place.
    span: Optional[tuple[int, int]]
    is_one_of_several: bool = False


def _answers(answers: object, starts: object, passage: str, where: str) -> Iterator[Answer]:
    """Takes SQuAD's list of objects, Hugging Face's object of lists, or texts and `starts`."""
    answers, starts = plain(answers), plain(starts)
    if isinstance(answers, Mapping):
        node = Node(dict(answers), where)
        start = next((found.value for name in START_NAMES if (found := node.find(name))), None)
        yield from _answers(node.member("text").value, start, passage, where)
    elif isinstance(answers, list):
        if isinstance(starts, str) and starts.lstrip().startswith("["):
            starts = re.findall(r"[^\s,\[\]]+", starts)
        if not isinstance(starts, list):
            starts = [starts] if category(starts) else [None] * len(answers)
        if answers and len(starts) != len(answers):
            raise InputError(f"{where}: {len(answers)} answers, but {len(starts)} offsets.")
        for answer, start in zip(answers, starts, strict=False):
            yield from _answers(answer, start, passage, where)
    elif (text := exact_text(answers, "answer", where)).strip():
        yield _locate(text, starts, passage, where)


def _unpack(value: object, where: str) -> object:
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


class QaQuestion(NamedTuple):
    # Exactly as given, since offsets count its characters.
    passage: str
    question: str
    # Empty if the question is unanswerable or unlabelled.
    answers: list[Answer]
    id: object
    where: str
    # False for a row with room for one answer, whose question may have further rows.
    lists_answers: bool = True
    is_unanswerable: bool = False
    # As in `NliPair`.
    groups: Mapping[str, str] = MappingProxyType({})
    cluster: str = ""

    @property
    def golds(self) -> list[str]:
        """The right answers. To a question that has none, it is the empty one."""
        return [""] if self.is_unanswerable else [answer.text for answer in self.answers]

    @property
    def span(self) -> Optional[tuple[int, int]]:
        """The character offsets to train on: those of the first answer that has any."""
        return next((answer.span for answer in self.answers if answer.span), None)


@dataclass
class QaSchema(Schema[QaQuestion]):
    skip_unaligned: bool = False

    def __post_init__(self) -> None:
        self._find_columns(COLUMN_NAMES)

    def parse(self, record: Record) -> QaQuestion:
        where, values, _ = record
        passage, given, answers = exact_text(values["passage"], "passage", where), None, []
        is_unanswerable, flag = False, values.get("is_impossible")
        try:
            is_unanswerable = truth(flag, "is_impossible", where)
            if not is_unanswerable:
                given = plain(_unpack(values.get("answers"), where))
                answers = list(_answers(given, values.get("answer_start"), passage, where))
                is_unanswerable = not category(flag) and _lists_nothing(given)
        except InputError:
            if not self.predicting:
                raise
        return QaQuestion(
            passage,
            sentence(values["question"], "question", where),
            answers,
            identifier(values.get("id")),
            where,
            is_unanswerable or isinstance(given, (list, Mapping)),
            is_unanswerable and not self.predicting,
            groups=self._groups(record),
            cluster=self._cluster(record),
        )

    def read(
        self, path: str, purpose: Optional[str] = None, account: Optional[RowAccount] = None
    ) -> Iterator[QaQuestion]:
        account, doubts = account or RowAccount(path), RowAccount(path)
        rows = map(self.parse, self.records(path, purpose, account))
        for row in rows if self.predicting else _with_answers_joined(rows, path):
            if not self.predicting and (matter := self._why_left_out(row, purpose)):
                account.add(matter, row.where, row.id)
                continue
            if row.answers and not self.predicting:
                doubts.used += 1
                if row.span is None:
                    doubts.add(f"questions {UNALIGNED}, are scored by its text", row.where, row.id)
                elif self.skip_unaligned and row.answers[0].is_one_of_several:
                    doubts.add(f"questions {_UNSURE} are trained on the first", row.where, row.id)
            account.used += 1
            yield row

        account.check_gold(UNANSWERED, "answers", self.columns)
        account.close("questions")
        if not (doubts.used or self.predicting):  # A test file may hide its answers so.
            raise InputError(f"{path}: there are no answers, so the file serves `predict` alone.")
        if doubts.counts:
            warn(f"{path}: {doubts}.")

    def _why_left_out(self, row: QaQuestion, purpose: Optional[str]) -> Optional[str]:
        """An unanswerable question counts in a score, but has no span to train on."""
        if not row.golds:
            return UNANSWERED
        if row.is_unanswerable and purpose not in (VALIDATION, TEST):
            return UNANSWERABLE
        if self.skip_empty and not (row.passage.strip() and row.question):
            return EMPTY
        return UNALIGNED if self.skip_unaligned and row.answers and row.span is None else None


def _lists_nothing(answers: object) -> bool:
    """Hugging Face's SQuAD 2.0 marks an unanswerable question only by an empty list."""
    return plain(answers.get("text") if isinstance(answers, Mapping) else answers) == []


def _with_answers_joined(rows: Iterator[QaQuestion], path: str) -> Iterator[QaQuestion]:
    """Rows that each hold one answer to the same question become one. They need not be adjacent."""
    held: list[QaQuestion] = []
    for row in rows:
        if held or not row.lists_answers:
            held.append(row)
        else:
            yield row
    groups: dict[Any, list[QaQuestion]] = {}
    for number, row in enumerate(held):
        key = number if row.lists_answers else (str(row.id), row.passage, row.question)
        groups.setdefault(key, []).append(row)
    # Without ids, rows that are wholly equal are repeated questions.
    same = (group for group in groups.values() if len(group) > 1)
    if any(row.id is not None or row.answers != one[0].answers for one in same for row in one):
        warn(f"{path}: {len(held):,} rows, each with one answer, are {len(groups):,} questions.")
        held = [
            group[0]._replace(answers=[answer for row in group for answer in row.answers])
            for group in groups.values()
        ]
    yield from held
