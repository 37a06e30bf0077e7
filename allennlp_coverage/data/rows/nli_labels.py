"""NLI labels: their names, the ways that files spell them, and their field."""

from collections.abc import Mapping, Sequence
from typing import Any, Optional

from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.data.fields import LabelField
from overrides import override

from allennlp_coverage.data.formats.columns import name_key
from allennlp_coverage.data.formats.values import category, whole_number

ENTAILMENT = "entailment"
LABELS = (ENTAILMENT, "neutral", "contradiction")

# The gold label of two-way sets. It is no class of the model: any answer but entailment is right.
NON_ENTAILMENT = "non-entailment"
NON_ENTAILMENT_ID = -2

# The vocabulary's namespace whose first entry is the commoner kind of training label.
KINDS_NAMESPACE, TWO_WAY = "kinds_of_labels", "two-way"

_SPELLINGS: dict[str, Optional[str]] = {
    **{spelled: label for label in LABELS for spelled in (label, label[0])},
    **dict.fromkeys(("nonentailment", "notentailment"), NON_ENTAILMENT),
    "": None,
}


def label_key(value: object) -> str:
    """One text for all ways to write a label, such as `1`, `"1.0"` and `[1]`."""
    text = category(value).strip("[]'\" ")
    return name_key(text.removesuffix(".")) if (n := whole_number(text)) is None else str(n)


def label_meanings(
    numeric_labels: Sequence[str] = LABELS, label_map: Optional[Mapping[Any, Any]] = None
) -> dict[str, Optional[str]]:
    """By `label_key`, each allowed label's meaning, or None for the marks of having no label."""
    meanings = _SPELLINGS | {"-1": None}
    for option, given in (("numeric_labels", numeric_labels), ("label_map", label_map or {})):
        kind, form = (Mapping, "an object") if option == "label_map" else ((list, tuple), "a list")
        pairs = list(given.items() if isinstance(given, Mapping) else enumerate(given))
        if not isinstance(given, kind) or any(label_key(to) not in _SPELLINGS for _, to in pairs):
            raise ConfigurationError(
                f"{option} must be {form} drawn from {', '.join(LABELS)}, {NON_ENTAILMENT} and "
                f"'-' for no label, not {given!r}."
            )
        meanings |= {label_key(written): _SPELLINGS[label_key(to)] for written, to in pairs}
    return meanings


def count_kind(label: Optional[str], counter: dict[str, dict[str, int]]) -> None:
    if label not in (None, ENTAILMENT):
        counter[KINDS_NAMESPACE][TWO_WAY if label == NON_ENTAILMENT else "three-way"] += 1


class NliLabelField(LabelField):
    """A label that puts all of `LABELS` in the vocabulary, in their order, whatever the data."""

    __slots__: list[str] = []

    @override
    def count_vocab_items(self, counter: dict[str, dict[str, int]]) -> None:
        # The vocabulary sorts by count, and keeps the given order among equal counts.
        for label in LABELS:
            counter[self._label_namespace][label] += 1
        count_kind(str(self.label), counter)

    @override
    def index(self, vocab: Vocabulary) -> None:
        if self.label == NON_ENTAILMENT:
            self._label_id = NON_ENTAILMENT_ID
        else:
            super().index(vocab)
