"""What a record means as a question about a passage, and which rows of a file are used."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Optional, Union

from allennlp_coverage.common.notices import warn
from allennlp_coverage.data.formats.columns import Columns
from allennlp_coverage.data.formats.errors import InputError
from allennlp_coverage.data.formats.files import DEFAULT_ENCODING
from allennlp_coverage.data.formats.layouts import read_records
from allennlp_coverage.data.formats.records import Record
from allennlp_coverage.data.formats.row_account import RowAccount
from allennlp_coverage.data.formats.values import exact_text, plain, sentence, truth
from allennlp_coverage.data.rows.qa_answers import START_NAMES, Answer, parse_answers, unpack

COLUMN_NAMES = {
    "passage": ("passage", "context"),
    "question": ("question",),
    "answers": ("answers", "answer", "answer_text", "answers.text"),
    "answer_start": START_NAMES,
    "is_impossible": ("is_impossible",),
    "id": ("id", "qid", "uid", "idx", "index"),
}
_UNANSWERED = "without an answer"
_UNALIGNED = "whose answer is not at its offset, or not in the passage"
_UNSURE = "whose answer has no offset and occurs more than once"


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

    @property
    def span(self) -> Optional[tuple[int, int]]:
        """The character offsets to train on: those of the first answer that has any."""
        return next((answer.span for answer in self.answers if answer.span), None)


@dataclass
class QaSchema:
    """The options of `QaReader` that give a file its meaning. Prediction needs no answers."""

    own_names: Optional[Mapping[str, Union[int, str]]] = None
    encoding: str = DEFAULT_ENCODING
    skip_empty: bool = False
    skip_unaligned: bool = False
    predicting: bool = False

    def __post_init__(self) -> None:
        self.columns = Columns(COLUMN_NAMES, self.own_names or {}, self.predicting)

    def parse(self, record: Record) -> QaQuestion:
        where, values = record
        passage, given, answers = exact_text(values["passage"], "passage", where), None, []
        try:
            if not truth(values.get("is_impossible"), "is_impossible", where):
                given = unpack(values.get("answers"), where)
                answers = parse_answers(given, values.get("answer_start"), passage, where)
        except InputError:
            if not self.predicting:
                raise
        question, id = sentence(values["question"], "question", where), plain(values.get("id"))
        return QaQuestion(passage, question, answers, id, where, isinstance(given, (list, Mapping)))

    def read(self, path: str) -> Iterator[QaQuestion]:
        account, doubts, scoring = RowAccount(path), RowAccount(path), not self.predicting
        rows = map(self.parse, read_records(path, self.columns, self.encoding))
        for row in _with_answers_joined(rows, path) if scoring else rows:
            if scoring and not row.answers:
                account.add(_UNANSWERED, row.where, row.id)
            elif scoring and self.skip_empty and not (row.passage.strip() and row.question):
                account.add("with an empty passage or question", row.where, row.id)
            elif scoring and self.skip_unaligned and row.span is None:
                account.add(_UNALIGNED, row.where, row.id)
            else:
                if scoring and row.span is None:
                    doubts.add(f"questions {_UNALIGNED}, are scored by its text", row.where, row.id)
                elif scoring and self.skip_unaligned and row.answers[0].is_one_of_several:
                    doubts.add(f"questions {_UNSURE} are trained on the first", row.where, row.id)
                account.used += 1
                yield row

        account.check_gold(_UNANSWERED, "answers", self.columns)
        account.close("questions")
        if _UNANSWERED in account.counts:
            warn(f"{path}: the scores cover the answerable questions alone.")
        if doubts.counts:
            warn(f"{path}: {doubts}.")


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
