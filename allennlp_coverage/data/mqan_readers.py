"""The NLI and QA readers, with their rows worded for MQAN."""

from collections.abc import Iterator, Sequence
from typing import Any, Optional

from allennlp.common import JsonDict
from allennlp.data import DatasetReader, Instance
from allennlp.data.dataset_readers.dataset_reader import DatasetReaderInput
from allennlp.data.fields import TextField
from overrides import override

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.data.fields import words_of
from allennlp_coverage.data.mqan_wording import (
    END,
    HYPOTHESIS,
    PLAIN,
    PREMISE,
    START,
    mqan_instance,
)
from allennlp_coverage.data.readers import NliReader, QaReader, RowReader, metadata_of
from allennlp_coverage.rows.labels import LABELS, NON_ENTAILMENT
from allennlp_coverage.rows.pairs import NliPair
from allennlp_coverage.rows.questions import QaQuestion
from allennlp_coverage.tables.records import RowAccount

# Every text stands between `START` and `END`.
_NUM_MARKERS = 2


class MqanReader(RowReader):
    """The base of both readers, which leaves long rows out of training."""

    # The most tokens in the `context` or the `answer`, markers aside.
    _most: dict[str, Optional[int]]

    def worded(self, metadata: JsonDict, answer: Optional[str]) -> Instance:
        """The instance for the texts whose tokens `metadata` holds, with this gold `answer`."""
        raise NotImplementedError

    def field_of(self, words: list[str]) -> TextField:
        """The field of a text that is already split into `words`."""
        return self.text_fields.of_words(list(words))

    @override
    def _read(self, file_path: DatasetReaderInput) -> Iterator[Instance]:
        account = RowAccount(str(file_path))
        for row in self.shard_iterable(self.read_rows(file_path)):
            instance = self.row_to_instance(row)
            if reason := self._reason_to_skip(instance):
                account.add(reason, row.where, row.id)
            else:
                account.used += 1
                yield instance
        if account.counts:
            account.close()

    def _reason_to_skip(self, instance: Instance) -> Optional[str]:
        if self.schema.predicting:
            return None
        words = metadata_of(instance)["words"]
        for name, most in self._most.items():
            if most is not None and len(words.get(name, ())) - _NUM_MARKERS > most:
                return f"whose {name} is over {most} tokens"
        return None


@DatasetReader.register("coverage_mqan_nli")
class MqanNliReader(NliReader, MqanReader):
    """
    Reads what `coverage_nli` reads, and words each pair as MQAN's context and question.

    # Parameters

    skip_context_over : count and skip rows whose context, with its template, has more tokens.
    kwargs : the parameters of `coverage_nli`.
    """

    def __init__(self, skip_context_over: Optional[int] = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.check_labels(self._classes)
        self._most = {"context": skip_context_over}

    @staticmethod
    def check_labels(classes: Sequence[str]) -> None:
        """Refuses any `classes` but the three of inference."""
        if set(classes) != set(LABELS):
            raise InputError(
                f"MQAN's question names the three labels of inference, so it cannot have "
                f"{list(classes)}. Use ESIM, or give them a meaning with the reader's `label_map`."
            )

    @override(check_signature=False)
    def row_to_instance(self, row: NliPair) -> Instance:
        metadata = metadata_of(super().row_to_instance(row))
        return self.worded(metadata, None if self.schema.predicting else row.label)

    @override
    def worded(self, metadata: JsonDict, answer: Optional[str]) -> Instance:
        answer_words = None
        if answer is not None:
            metadata = metadata | {"gold_label": answer}
            # For non-entailment the loss accepts "contradiction" too. The step after it would
            # depend on which was written, so that answer has no end marker.
            answer_words = [START, "neutral"] if answer == NON_ENTAILMENT else [START, answer, END]
        context = PREMISE.fill(metadata["premise_tokens"])
        question = HYPOTHESIS.fill(metadata["hypothesis_tokens"])
        return mqan_instance(self.text_fields, context, question, answer_words, metadata, LABELS)


@DatasetReader.register("coverage_mqan_qa")
class MqanQaReader(QaReader, MqanReader):
    """
    Reads what `coverage_qa` reads, for MQAN.

    The first gold answer is the one to write, and `max_question_tokens` limits it too.

    # Parameters

    skip_context_over : count and skip rows whose passage has more tokens.
    skip_answer_over : count and skip rows whose answer has more tokens.
    kwargs : the parameters of `coverage_qa`.
    """

    def __init__(
        self,
        skip_context_over: Optional[int] = None,
        skip_answer_over: Optional[int] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._most = {"context": skip_context_over, "answer": skip_answer_over}

    @override(check_signature=False)
    def row_to_instance(self, row: QaQuestion) -> Instance:
        metadata = metadata_of(super().row_to_instance(row))
        answer = row.golds[0] if row.golds and not self.schema.predicting else None
        return self.worded(metadata, answer, row.where)

    @override(check_signature=False)
    def worded(
        self, metadata: JsonDict, answer: Optional[str], where: str = "the input"
    ) -> Instance:
        answer_words = None
        if answer == "":  # The model's own answer may have no word.
            answer_words = [START, END]
        elif answer is not None:
            field = self.text_fields.of_text(answer, self._question_limit, f"{where}: the answer")
            answer_words = PLAIN.fill(words_of(field)).words
        context = PLAIN.fill(metadata["passage_tokens"])
        question = PLAIN.fill(metadata["question_tokens"])
        return mqan_instance(self.text_fields, context, question, answer_words, metadata)
