"""The columns of a file with another system's answers."""

from collections.abc import Mapping, Sequence
from typing import Optional, Union

from allennlp_coverage.rows.pairs import COLUMN_NAMES
from allennlp_coverage.tables.columns import Columns, name_key

_PREDICTION = (
    "prediction",
    "predicted_label",
    "pred_label",
    "label_pred",
    "predicted",
    "pred",
    "y_pred",
    "predictions",
    "prediction_text",
)
# A file may have either its answers or the gold under these.
_VAGUE = ("label", "answer", "best_span_str")
_GOLD = ("gold_label", "gold", "true_label", "y_true")
_PROBABILITIES = ("probabilities", "probs", "label_probs")
# Before or after a label, these name the column of its probability.
_MARKS = ("p", "prob", "proba", "probability", "score", "probabilities.")


class AnswerColumns(Columns):
    """
    Finds a system's answers or its probabilities. Unlike other files, these need no fixed columns.

    # Parameters

    labels : the ways to write a label. Each may name a column of probabilities, as in `p_neutral`,
        whose field is then `of neutral`.
    configured : a user's own names or positions, as for `Columns`.
    ranks : whether the rows are ranked, so that a `score` may stand for an answer.
    """

    def __init__(
        self, labels: Sequence[str], configured: Mapping[str, Union[int, str]], ranks: bool
    ) -> None:
        # By field, the label whose probability it holds.
        self.label_fields = {f"of {label}": label for label in labels}
        usual: dict[str, Sequence[str]] = {
            "prediction": _PREDICTION,
            "id": COLUMN_NAMES["id"],
            "gold": _GOLD,
            "label": _VAGUE,
            "probabilities": _PROBABILITIES,
            "score": ("score", "logit") if ranks else (),
            "hypothesis": ("hypothesis", "sentence2", "sentence_B"),
        }
        for field, label in self.label_fields.items():
            usual[field] = _probability_names(label)
        # Each is its own companion, so that of several the first is read without a complaint.
        companions = {name_key(name): name_key(name) for name in _PREDICTION}
        super().__init__(usual, configured, lenient=False, companions=companions)

    def is_header(self, cells: Sequence[str]) -> bool:
        """Whether the cells name an answer or probabilities."""
        if not any(map(self._knows, cells)):
            return False
        fields = ("prediction", "label", "probabilities", "score")
        if any(self.candidates(field, cells) for field in fields):
            return True
        names = {cells[at] for field in self.label_fields for at in self.candidates(field, cells)}
        # One bare label is no header, but a row that has this answer.
        bare_labels = set(map(name_key, self.label_fields.values()))
        return len(names) > 1 or any(name_key(name) not in bare_labels for name in names)

    def repeats_header(self, cells: Sequence[str], places: dict[str, int]) -> bool:
        """
        As `Columns.repeats_header`, for a file of answers.

        Labels and numbers are names as well as values here, so a row of those alone is no header.
        """
        keys = {name_key(cells[at][:100]) for at in places.values()}
        if not keys <= self._known or all(key.isdecimal() for key in keys):
            return False
        fields = places.keys() - self.label_fields.keys()
        return all(self.candidates(field, cells) for field in fields) and self.is_header(cells)

    def expected(self, field: Optional[str] = None) -> str:
        """The columns that a file of answers needs, as an error message lists them."""
        names = ", ".join([*self.names["prediction"][:3], "label"])
        answer = f"the answer ({names})"
        if not self.label_fields:
            return answer
        example = next(iter(self.label_fields.values()))
        return f"{answer} or probabilities (`probabilities`, or columns such as p_{example})"


def _probability_names(label: str) -> list[str]:
    """The names that the column of a label's probability may have."""
    names = []
    for mark in _MARKS:
        names += [f"{mark}_{label}", f"{label}_{mark}"]
    names.append(f"p({label})")
    if len(label) > 1 or label.isdecimal():  # A single letter could name anything.
        names.append(label)
    return names
