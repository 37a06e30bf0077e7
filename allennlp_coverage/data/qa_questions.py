"""What a record means as a question about a passage."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Optional

from allennlp_coverage.data.columns import Columns
from allennlp_coverage.data.qa_answers import Answer, parse_answers
from allennlp_coverage.data.records import Record
from allennlp_coverage.data.values import exact_text, sentence, truth

COLUMN_NAMES = {
    "passage": ("passage", "context"),
    "question": ("question",),
    "answers": ("answers", "answer", "answer_text", "answers.text"),
    "answer_start": ("answer_start", "answers.answer_start"),
    "is_impossible": ("is_impossible",),
    "id": ("id", "qid", "uid", "idx", "index"),
}


class QaQuestion(NamedTuple):
    # Exactly as given, since offsets count its characters.
    passage: str
    question: str
    # Empty if the question is unanswerable or unlabelled.
    answers: list[Answer]
    id: Any
    where: str

    @property
    def span(self) -> Optional[tuple[int, int]]:
        """The character offsets to train on: those of the first answer that has any."""
        return next((answer.span for answer in self.answers if answer.span), None)


class QaSchema:
    """The names to expect. `columns` is the option of `QaReader`."""

    def __init__(self, columns: Optional[Mapping[str, str]] = None) -> None:
        self.columns = Columns(
            usual=COLUMN_NAMES,
            configured=columns or {},
            required=("passage", "question"),
            decisive=("passage", "question", "answers"),
        )

    def parse(self, record: Record) -> QaQuestion:
        where, values = record
        passage = exact_text(values["passage"], "passage", where)
        answers = parse_answers(values.get("answers"), values.get("answer_start"), passage, where)
        return QaQuestion(
            passage=passage,
            question=sentence(values["question"], "question", where),
            answers=[] if truth(values.get("is_impossible"), "is_impossible", where) else answers,
            id=values.get("id"),
            where=where,
        )
