"""The columns of a file with another system's answers."""

from collections.abc import Mapping, Sequence
from typing import Optional, Union

from overrides import override

from allennlp_coverage.data.formats.columns import Columns, name_key
from allennlp_coverage.data.formats.errors import InputError
from allennlp_coverage.data.rows.nli_pairs import COLUMN_NAMES

_PREDICTION = (
    "prediction",
    "predicted_label",
    "pred_label",
    "label_pred",
    "predicted",
    "pred",
    "y_pred",
    "predictions",
)
# A file may as well have the gold under these.
VAGUE = ("label", "answer", "best_span_str")
_GOLD = ("gold_label", "gold", "true_label", "y_true")
_PROBABILITIES = ("probabilities", "probs", "label_probs")
_MARKS = ("p", "prob", "proba", "probability", "score", "probabilities.")


class AnswerColumns(Columns):
    """
    A header needs an answer or probabilities. `labels` are the ways to write a label, each of which
    may name a column, as in `p_neutral`; its field is `of neutral`.
    """

    def __init__(self, labels: Sequence[str], configured: Mapping[str, Union[int, str]]) -> None:
        self.of_labels = {f"of {label}": label for label in labels}
        usual = {
            "prediction": _PREDICTION,
            "id": COLUMN_NAMES["id"],
            "gold": _GOLD,
            "label": VAGUE,
            "probabilities": _PROBABILITIES,
            "hypothesis": ("hypothesis", "sentence2", "sentence_B"),
        }
        for field, label in self.of_labels.items():
            marked = (name for mark in _MARKS for name in (f"{mark}_{label}", f"{label}_{mark}"))
            usual[field] = (
                *marked,
                f"p({label})",
                *[label] * (len(label) > 1 or label.isdecimal()),
            )
        super().__init__(
            usual,
            configured,
            lenient=False,
            companions={name_key(n): name_key(n) for n in _PREDICTION},
        )

    @override
    def is_header(self, cells: Sequence[str]) -> bool:
        """One label alone is no header, but the first row of a list."""
        known = [
            cell for cell in cells if len(cell) < self._longest and name_key(cell) in self._known
        ]
        if known and any(
            self.candidates(f, cells) for f in ("prediction", "label", "probabilities")
        ):
            return True
        named = {cells[at] for f in self.of_labels if known for at in self.candidates(f, cells)}
        bare = set(map(name_key, self.of_labels.values()))
        return len(named) > 1 or any(name_key(name) not in bare for name in named)

    @override
    def repeats_header(self, cells: Sequence[str], places: dict[str, int], where: str) -> bool:
        """Here a row of values may look like a header, so only a name that is no label tells."""
        names = [field for field in places if field not in self.of_labels]
        keys = {name_key(cells[at][:100]) for at in places.values()}
        if not keys <= self._known or all(key.isdecimal() for key in keys):
            return False
        if not all(self.candidates(field, cells) for field in names) or not self.is_header(cells):
            return False
        if self.locate(cells, where) != places:
            raise InputError(f"{where}: a second header, whose columns stand in another order.")
        return True

    @override
    def expected(self, field: Optional[str] = None) -> str:
        answers = ", ".join([*self.names["prediction"][:3], "label"])
        example = next(iter(self.of_labels.values()), None)
        chances = f" or probabilities (`probabilities`, or columns such as p_{example})"
        return f"the answer ({answers}){chances if example else ''}"
