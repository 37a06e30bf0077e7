"""What a record means as a question about a passage, and which rows of a file are used."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, NamedTuple, Optional

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.notices import warn
from allennlp_coverage.rows.answer_spans import START_NAMES, Answer, answers_of, unpacked
from allennlp_coverage.rows.schema import Schema
from allennlp_coverage.rows.splits import SPLIT_NAMES, TEST, VALIDATION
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
)

COLUMN_NAMES = {
    "passage": ("passage", "context"),
    "question": ("question",),
    "answers": ("answers", "answer", "answer_text", "answers.text"),
    "answer_start": START_NAMES,
    "is_impossible": ("is_impossible",),
    "id": ("id", "qid", "uid", "idx", "index"),
    "split": SPLIT_NAMES,
}
# What a warning says of questions that are used, though the place of their answer is in doubt.
_WITHOUT_PLACE = f"questions {UNALIGNED}, are scored by its text"
_WITH_SEVERAL_PLACES = (
    "questions whose answer has no offset and occurs more than once are trained on the first"
)


class QaQuestion(NamedTuple):
    """A question about a passage, with its right answers if it has any."""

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
    """Reads records as questions. The reader `coverage_qa` describes the options."""

    skip_unaligned: bool = False

    def __post_init__(self) -> None:
        self._find_columns(COLUMN_NAMES)

    def parse(self, record: Record) -> QaQuestion:
        where, values, _ = record
        passage = exact_text(values["passage"], "passage", where)
        flag = values.get("is_impossible")
        written: object = None
        answers: list[Answer] = []
        is_unanswerable = False
        try:
            is_unanswerable = truth(flag, "is_impossible", where)
            if not is_unanswerable:
                written = plain(unpacked(values.get("answers"), where))
                answers = list(answers_of(written, values.get("answer_start"), passage, where))
                is_unanswerable = not category(flag) and _lists_nothing(written)
        except InputError:
            if not self.predicting:  # Prediction needs no answers, so they may be unreadable.
                raise
        return QaQuestion(
            passage=passage,
            question=sentence(values["question"], "question", where),
            answers=answers,
            id=identifier(values.get("id")),
            where=where,
            lists_answers=is_unanswerable or isinstance(written, (list, Mapping)),
            is_unanswerable=is_unanswerable and not self.predicting,
            groups=self._groups(record),
            cluster=self._cluster(record),
        )

    def read(
        self, path: str, purpose: Optional[str] = None, account: Optional[RowAccount] = None
    ) -> Iterator[QaQuestion]:
        account = account or RowAccount(path)
        rows: Iterator[QaQuestion] = map(self.parse, self.records(path, purpose, account))
        if self.predicting:
            for row in rows:
                account.used += 1
                yield row
            account.close("questions")
            return

        doubts, has_answers = RowAccount(path), False
        for row in _with_answers_joined(rows, path):
            if cause := self._why_left_out(row, purpose):
                account.add(cause, row.where, row.id)
                continue
            if row.answers:
                has_answers = True
                if row.span is None:
                    doubts.add(_WITHOUT_PLACE, row.where, row.id)
                elif self.skip_unaligned and row.answers[0].is_one_of_several:
                    doubts.add(_WITH_SEVERAL_PLACES, row.where, row.id)
            account.used += 1
            yield row

        account.check_gold(UNANSWERED, "answers", self.columns)
        account.close("questions")
        if not has_answers:  # A test file may hide its answers as empty lists.
            raise InputError(f"{path}: there are no answers, so the file serves `predict` alone.")
        if doubts.counts:
            warn(f"{path}: {doubts}.")

    def _why_left_out(self, row: QaQuestion, purpose: Optional[str]) -> Optional[str]:
        if not row.golds:
            return UNANSWERED
        # An unanswerable question counts in a score, but has no span to train on.
        if row.is_unanswerable and purpose not in (VALIDATION, TEST):
            return UNANSWERABLE
        if self.skip_empty and not (row.passage.strip() and row.question):
            return EMPTY
        if self.skip_unaligned and row.answers and row.span is None:
            return UNALIGNED
        return None


def _lists_nothing(answers: object) -> bool:
    """Whether the answers are an empty list. Hugging Face marks an unanswerable question so."""
    texts = answers.get("text") if isinstance(answers, Mapping) else answers
    return plain(texts) == []


def _with_answers_joined(rows: Iterator[QaQuestion], path: str) -> Iterator[QaQuestion]:
    """
    The questions, where rows that each hold one answer to the same question have become one.

    Such rows need not be adjacent, so from the first of them on, all rows are held back.
    """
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
    if not any(map(_is_one_question, groups.values())):
        yield from held
        return
    warn(f"{path}: {len(held):,} rows, each with one answer, are {len(groups):,} questions.")
    for group in groups.values():
        yield group[0]._replace(answers=[answer for row in group for answer in row.answers])


def _is_one_question(rows: list[QaQuestion]) -> bool:
    """
    Whether several rows with the same texts and id give the answers of one question.

    Rows without an id that have the same answer too are a question that the file repeats.
    """
    if len(rows) < 2:
        return False
    return any(row.id is not None or row.answers != rows[0].answers for row in rows)
