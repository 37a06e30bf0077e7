"""What a record means as an NLI pair."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Optional

from allennlp.common.checks import ConfigurationError

from allennlp_coverage.data.columns import Columns
from allennlp_coverage.data.nli_labels import LABELS, LabelParser
from allennlp_coverage.data.records import Record
from allennlp_coverage.data.values import category, sentence

COLUMN_NAMES = {
    "premise": ("premise", "sentence1", "sentence_A", "context"),
    "hypothesis": ("hypothesis", "sentence2", "sentence_B"),
    "label": ("gold_label", "label", "entailment_judgment", "entailment_label"),
    "id": ("pairID", "uid", "id", "idx", "index"),
    "split": ("SemEval_set", "split"),
}
GROUP_COLUMNS = ("genre", "category", "heuristic", "subcase")


class NliPair(NamedTuple):
    premise: str
    hypothesis: str
    label: Optional[str]
    id: Any
    # By column name.
    groups: dict[str, str]
    where: str


class NliSchema:
    """The names and labels to expect. The parameters are those of `NliReader`."""

    def __init__(
        self,
        columns: Optional[Mapping[str, str]] = None,
        group_columns: Sequence[str] = GROUP_COLUMNS,
        numeric_labels: Sequence[str] = LABELS,
    ) -> None:
        if isinstance(group_columns, str):
            raise ConfigurationError(f"group_columns must be a list, such as [{group_columns!r}].")
        self._group_fields = {f"group {name}": category(name) for name in group_columns}
        self.columns = Columns(
            usual={**COLUMN_NAMES, **{field: [name] for field, name in self._group_fields.items()}},
            configured=columns or {},
            required=("premise", "hypothesis"),
            decisive=("premise", "hypothesis", "label"),
        )
        self.labels = LabelParser(numeric_labels)

    def parse(self, record: Record) -> NliPair:
        where, values = record
        groups = {
            name: value
            for field, name in self._group_fields.items()
            if field in values and (value := category(values[field]))
        }
        return NliPair(
            premise=sentence(values["premise"], "premise", where),
            hypothesis=sentence(values["hypothesis"], "hypothesis", where),
            label=self.labels.parse(values.get("label"), where),
            id=values.get("id"),
            groups=groups,
            where=where,
        )
