"""NLI labels: their names, the ways that files spell them, and their field."""

from collections.abc import Sequence
from typing import Any, Optional

from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.data.fields import LabelField
from overrides import override

from allennlp_coverage.data.columns import name_key
from allennlp_coverage.data.errors import InputError, excerpt
from allennlp_coverage.data.values import category, whole_number

ENTAILMENT = "entailment"
LABELS = (ENTAILMENT, "neutral", "contradiction")

# The gold label of two-way sets. It is no class of the model: any answer but entailment is right.
NON_ENTAILMENT = "non-entailment"
NON_ENTAILMENT_ID = -2

_SPELLINGS = {
    **{label: label for label in LABELS},
    **{label[0]: label for label in LABELS},
    "nonentailment": NON_ENTAILMENT,
    "notentailment": NON_ENTAILMENT,
}


class LabelParser:
    """`numeric_labels` lists the labels that the numbers 0, 1, ... stand for."""

    def __init__(self, numeric_labels: Sequence[str] = LABELS) -> None:
        if isinstance(numeric_labels, str) or not all(
            name_key(str(name)) in _SPELLINGS for name in numeric_labels
        ):
            raise ConfigurationError(
                f"numeric_labels must be a list drawn from {', '.join(LABELS)} and "
                f"{NON_ENTAILMENT}, not {numeric_labels!r}."
            )
        self.by_number = {
            number: _SPELLINGS[name_key(name)] for number, name in enumerate(numeric_labels)
        }

    def parse(self, value: Any, where: str) -> Optional[str]:
        """The label, or None for a row that is marked as having none."""
        text = category(value)
        if text in _SPELLINGS:
            return _SPELLINGS[text]
        number = whole_number(text)
        if text in ("", "-") or number == -1:
            return None
        if number is None:
            label = _SPELLINGS.get(name_key(text.removesuffix(".")))
        else:
            label = self.by_number.get(number)
        if label is None:
            raise InputError(
                f"{where}: unknown label {excerpt(value)}. Allowed are {', '.join(LABELS)} "
                f"(or e, n, c), {NON_ENTAILMENT}, not_entailment, the numbers {self.by_number} "
                "(see the `numeric_labels` option), and -, -1 or nothing for no label."
            )
        return label


class NliLabelField(LabelField):
    """A label that puts all of `LABELS` in the vocabulary, in their order, whatever the data."""

    __slots__: list[str] = []

    @override
    def count_vocab_items(self, counter: dict[str, dict[str, int]]) -> None:
        # The vocabulary sorts by count, and keeps the given order among equal counts.
        for label in LABELS:
            counter[self._label_namespace][label] += 1

    @override
    def index(self, vocab: Vocabulary) -> None:
        if self.label == NON_ENTAILMENT:
            self._label_id = NON_ENTAILMENT_ID
        else:
            super().index(vocab)
