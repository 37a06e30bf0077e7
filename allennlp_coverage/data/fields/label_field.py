"""The field of a pair's label."""

from collections.abc import Sequence

from allennlp.data import Vocabulary
from allennlp.data.fields import LabelField
from overrides import override

from allennlp_coverage.data.rows.nli_labels import (
    ENTAILMENT,
    LABELS,
    NON_ENTAILMENT,
    NON_ENTAILMENT_ID,
    count_kind,
)


class NliLabelField(LabelField):
    """A label that puts all `classes` in the vocabulary, in their order, whatever the data."""

    __slots__ = ["_classes"]

    def __init__(self, label: str, classes: Sequence[str] = LABELS) -> None:
        super().__init__(label)
        self._classes = classes

    @override
    def count_vocab_items(self, counter: dict[str, dict[str, int]]) -> None:
        # The vocabulary sorts by count, and keeps the given order among equal counts.
        for label in self._classes:
            counter[self._label_namespace][label] += 1
        if ENTAILMENT in self._classes:
            count_kind(str(self.label), counter)

    @override
    def index(self, vocab: Vocabulary) -> None:
        if self.label == NON_ENTAILMENT and NON_ENTAILMENT not in self._classes:
            self._label_id = NON_ENTAILMENT_ID
        else:
            super().index(vocab)
