"""Which questions of a QA file are used, and an account of the others."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Optional

from allennlp_coverage.data.errors import InputError
from allennlp_coverage.data.qa_formats import read_qa_records
from allennlp_coverage.data.qa_questions import QaQuestion, QaSchema
from allennlp_coverage.data.row_account import RowAccount

logger = logging.getLogger(__name__)

_UNANSWERED = "without an answer"
_EMPTY = "with an empty passage or question"
_UNALIGNED = "whose answer is not at its offset, or not in the passage"


@dataclass(frozen=True)
class QaFileReader:
    """The parameters are those of `QaReader`; prediction also keeps unanswered questions."""

    schema: QaSchema
    encoding: str
    skip_empty: bool = False
    skip_unaligned: bool = False
    keep_unlabelled: bool = False

    def for_prediction(self) -> "QaFileReader":
        return replace(self, skip_empty=False, skip_unaligned=False, keep_unlabelled=True)

    def read(self, path: str) -> Iterator[QaQuestion]:
        account, unaligned = RowAccount(path), 0
        for record in read_qa_records(path, self.schema.columns, self.encoding):
            question = self.schema.parse(record)
            if reason := self._why_left_out(question):
                account.left_out[reason] += 1
            else:
                account.used += 1
                unaligned += question.span is None
                yield question

        if not account.used:
            raise InputError(f"{path}: {self._why_unusable(account)}")
        account.log()
        if _UNANSWERED in account.left_out:
            logger.warning("%s: the scores cover the answerable questions alone.", path)
        if unaligned and not self.keep_unlabelled:
            logger.warning(
                "%s: %s questions %s are still scored, by their text.",
                *(path, f"{unaligned:,}", _UNALIGNED),
            )

    def _why_left_out(self, question: QaQuestion) -> Optional[str]:
        if not question.answers and not self.keep_unlabelled:
            return _UNANSWERED
        if self.skip_empty and not (question.passage.strip() and question.question):
            return _EMPTY
        if self.skip_unaligned and question.span is None:
            return _UNALIGNED
        return None

    def _why_unusable(self, account: RowAccount) -> str:
        if not account.left_out:
            return "there are no questions."
        if set(account.left_out) == {_UNANSWERED}:
            return (
                f"there are no answers (rows: {account.reasons()}), so the file serves `predict` "
                f"alone. Training and scoring need {self.schema.columns.expected('answers')}; the "
                "reader's `columns` option sets another name."
            )
        return f"no row is usable: {account.reasons()}."
