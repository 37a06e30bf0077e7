"""What a record means as an NLI pair, and which rows of a file are used."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Optional

from allennlp.common.checks import ConfigurationError

from allennlp_coverage.common.notices import warn
from allennlp_coverage.data.formats.columns import Columns
from allennlp_coverage.data.formats.errors import InputError, excerpt
from allennlp_coverage.data.formats.files import DEFAULT_ENCODING
from allennlp_coverage.data.formats.layouts import read_records
from allennlp_coverage.data.formats.records import Record
from allennlp_coverage.data.formats.row_account import RowAccount
from allennlp_coverage.data.formats.values import category, plain, sentence
from allennlp_coverage.data.rows.nli_labels import LABELS, NON_ENTAILMENT, label_key, label_meanings

COLUMN_NAMES = {
    "premise": ("premise", "sentence1", "sentence_A", "context"),
    "hypothesis": ("hypothesis", "sentence2", "sentence_B"),
    "label": ("gold_label", "label", "entailment_judgment", "entailment_label"),
    "id": ("pairID", "uid", "id", "idx", "index"),
    "split": ("SemEval_set", "split"),
}
GROUP_COLUMNS = ("genre", "category", "heuristic", "subcase")
_LABEL_ADVICE = (
    f"Known are {', '.join(LABELS)} (or e, n, c, or 0, 1, 2), {NON_ENTAILMENT}, and -, -1 or "
    "nothing for no label. The reader's `label_map` option gives others a meaning, as in "
    """-o '{"validation_dataset_reader.label_map": {"yes": "entailment", "NA": "-"}}'. """
    "For training, give the config function reader={label_map: {...}}."
)


class NliPair(NamedTuple):
    premise: str
    hypothesis: str
    label: Optional[str]
    id: object
    # By column name.
    groups: dict[str, str]
    where: str


@dataclass
class NliSchema:
    """The options of `NliReader` that give a file its meaning. Prediction needs no label."""

    own_names: Optional[Mapping[str, str]] = None
    group_columns: Sequence[str] = GROUP_COLUMNS
    numeric_labels: Sequence[str] = LABELS
    label_map: Optional[Mapping[Any, Any]] = None
    encoding: str = DEFAULT_ENCODING
    split: Optional[str] = None
    skip_empty: bool = False
    predicting: bool = False

    def __post_init__(self) -> None:
        if isinstance(names := self.group_columns, str):
            raise ConfigurationError(f"group_columns must be a list, such as [{names!r}].")
        self._groups = {f"group {name}": category(name) for name in names}
        usual = {**COLUMN_NAMES, **{field: [name] for field, name in self._groups.items()}}
        self.columns = Columns(usual, self.own_names or {}, self.predicting)
        self._meanings = label_meanings(self.numeric_labels, self.label_map)

    def parse(self, record: Record, found: str = "") -> NliPair:
        where, values = record
        if (key := label_key(values.get("label"))) not in self._meanings and not self.predicting:
            label = excerpt(values["label"])
            raise InputError(f"{where}: unknown label {label}. {found}{_LABEL_ADVICE}")
        groups = {
            name: value
            for field, name in self._groups.items()
            if field in values and (value := category(values[field]))
        }
        premise = sentence(values["premise"], "premise", where)
        hypothesis = sentence(values["hypothesis"], "hypothesis", where)
        id = plain(values.get("id"))
        return NliPair(premise, hypothesis, self._meanings.get(key), id, groups, where)

    def read(self, path: str) -> Iterator[NliPair]:
        account, labels, fields = RowAccount(path), {}, set[str]()
        records = self._in_split(read_records(path, self.columns, self.encoding), account)
        for record in records:
            fields.update(record.values)
            labels[key := label_key(record.values.get("label"))] = record.values.get("label")
            if key not in self._meanings and not self.predicting:
                # The error lists the file's other labels too, so that one map mends them all.
                while len(labels) < 30 and (other := next(records, None)):
                    labels[label_key(other.values.get("label"))] = other.values.get("label")
                self.parse(record, f"The labels found are {excerpt([*labels.values()], 600)}. ")
            pair = self.parse(record)
            if pair.label is None and not self.predicting:
                account.add("without a label", pair.where, pair.id)
            elif self.skip_empty and not self.predicting and "" in pair[:2]:
                account.add("with an empty sentence", pair.where, pair.id)
            else:
                account.used += 1
                yield pair

        self._check_labels(path, labels)
        account.check_gold("without a label", "labels", self.columns)
        account.close()
        for field, name in self._groups.items():
            if not (field in fields or name in GROUP_COLUMNS or self.predicting):
                warn(f"{path} has no column {name!r}, which `group_columns` names.")

    def _in_split(self, records: Iterator[Record], account: RowAccount) -> Iterator[Record]:
        splits, wanted = set(), category(self.split)
        for record in records:
            if wanted and "split" not in record.values:
                raise InputError(
                    f"{record.where}: the `split` option is {self.split!r}, but there is no column "
                    f"for {self.columns.expected('split')}."
                )
            splits.add(split := category(record.values.get("split")))
            if wanted in ("", split):
                yield record
            else:
                account.add("of another split", record.where)
        found = f"the splits {excerpt(sorted(splits - {''}))}"
        if wanted and splits and wanted not in splits:
            raise InputError(f"{account.path}: no row is in the split {self.split!r}, of {found}.")
        if not wanted and len(splits - {""}) > 1:
            warn(f"{account.path} holds {found}, and all are read. The reader's `split` picks one.")

    def _check_labels(self, path: str, labels: dict[str, object]) -> None:
        meanings, found = self._meanings, excerpt(list(labels.values()))
        mapped = set(map(label_key, self.label_map or {}))
        numbers = {key for key in labels.keys() - mapped if key.isdecimal()}
        lacks_one = 0 < len(numbers) < len(self.numeric_labels)
        if lacks_one and "-1" in labels.keys() - mapped and not self.predicting:
            raise InputError(f"{path}: -1 may be a class, among {found}. {_LABEL_ADVICE}")
        if labels.keys() - meanings.keys():
            warn(f"{path}: rows with unknown labels, among {found}, get no gold label.")
        elif lacks_one:
            warn(
                f"{path} has only the labels {found}, where 0, 1, ... mean "
                f"{list(self.numeric_labels)}. If it is a two-way set, set the reader's "
                "`numeric_labels` option, for example to ['entailment', 'non-entailment']."
            )
