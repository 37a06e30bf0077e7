"""What a record means as an NLI pair, and which rows of a file are used."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Optional, Union

from allennlp_coverage.common.errors import ConfigurationError
from allennlp_coverage.common.notices import warn
from allennlp_coverage.data.formats.columns import Columns
from allennlp_coverage.data.formats.errors import InputError, excerpt
from allennlp_coverage.data.formats.files import DEFAULT_ENCODING
from allennlp_coverage.data.formats.layouts import read_records
from allennlp_coverage.data.formats.records import Record
from allennlp_coverage.data.formats.row_account import RowAccount
from allennlp_coverage.data.formats.values import category, plain, sentence, whole_number
from allennlp_coverage.data.rows.nli_labels import (
    LABELS,
    NON_ENTAILMENT,
    TWO_LABELS,
    classes_of,
    label_key,
    label_meanings,
)

COLUMN_NAMES = {
    "premise": (
        "premise",
        "sentence1",
        "sentence_A",
        "context",
        "evidence",
        "sentence",
        "question1",
        "#1 String",
    ),
    "hypothesis": (
        "hypothesis",
        "sentence2",
        "sentence_B",
        "claim",
        "question",
        "question2",
        "#2 String",
    ),
    "label": (
        "gold_label",
        "label",
        "entailment_judgment",
        "entailment_label",
        "is_duplicate",
        "Quality",
    ),
    "id": ("pairID", "uid", "id", "idx", "index"),
    "split": ("SemEval_set", "split"),
}
# These are never mentioned as passed over, and count only where the file also has the second name.
_COMPANIONS = {
    "claim": "claim",
    "evidence": "claim",
    "question": "sentence",
    "sentence": "question",
    "isduplicate": "question1",
    "quality": "#1string",
}
GROUP_COLUMNS = ("genre", "category", "heuristic", "subcase")
_INFERENCE = f"Known are {', '.join(LABELS)} (or e, n, c, or 0, 1, 2), {NON_ENTAILMENT}"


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

    own_names: Optional[Mapping[str, Union[int, str]]] = None
    group_columns: Sequence[str] = GROUP_COLUMNS
    numeric_labels: Optional[Sequence[str]] = None
    label_map: Optional[Mapping[Any, Any]] = None
    encoding: str = DEFAULT_ENCODING
    split: Optional[str] = None
    skip_empty: bool = False
    labels: Optional[Sequence[object]] = None
    predicting: bool = False

    def __post_init__(self) -> None:
        if isinstance(names := self.group_columns, str):
            raise ConfigurationError(f"group_columns must be a list, such as [{names!r}].")
        self._groups = {f"group {name}": category(name) for name in names}
        usual = {**COLUMN_NAMES, **{field: [name] for field, name in self._groups.items()}}
        self.columns = Columns(usual, self.own_names or {}, self.predicting, _COMPANIONS)
        self.classes = classes_of(self.labels)
        self.classes_are_two_way = set(self.classes) == set(TWO_LABELS)
        # Classes that are numbers themselves stand for no others.
        is_named = all(whole_number(name) is None for name in self.classes)
        numbered = self.classes if is_named else ()
        self._numbered = numbered if self.numeric_labels is None else self.numeric_labels
        self.meanings = label_meanings(self._numbered, self.label_map, self.classes)

    @property
    def _advice(self) -> str:
        own = f"The model's labels are {excerpt(list(self.classes), 600)}"
        example = json.dumps({"yes": self.classes[0], "NA": "-"})
        return (
            f"{_INFERENCE if self.labels is None else own}, and -, -1 or nothing for no label. The "
            "reader's `label_map` option gives others a meaning, as in -o "
            f"""'{{"validation_dataset_reader.label_map": {example}}}'. For training, give the """
            "config function reader={label_map: {...}}, or `labels` to name your own classes."
        )

    def is_in_split(self, record: Record) -> bool:
        return category(self.split) in ("", category(record.values.get("split")))

    def parse(self, record: Record, found: str = "") -> NliPair:
        where, values = record
        if (key := label_key(values.get("label"))) not in self.meanings and not self.predicting:
            label = excerpt(values["label"])
            raise InputError(f"{where}: unknown label {label}. {found}{self._advice}")
        groups = {
            name: value
            for field, name in self._groups.items()
            if field in values and (value := category(values[field]))
        }
        premise = sentence(values["premise"], "premise", where)
        hypothesis = sentence(values["hypothesis"], "hypothesis", where)
        meant = self.meanings.get(key)
        if self.classes_are_two_way and meant in LABELS[1:]:
            meant = NON_ENTAILMENT
        return NliPair(premise, hypothesis, meant, plain(values.get("id")), groups, where)

    def read(self, path: str) -> Iterator[NliPair]:
        account, labels, fields = RowAccount(path), {}, set[str]()
        records = self._in_split(read_records(path, self.columns, self.encoding), account)
        for record in records:
            fields.update(record.values)
            labels[key := label_key(record.values.get("label"))] = record.values.get("label")
            if key not in self.meanings and not self.predicting:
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
            splits.add(category(record.values.get("split")))
            if not wanted or self.is_in_split(record):
                yield record
            else:
                account.add("of another split", record.where)
        found = f"the splits {excerpt(sorted(splits - {''}))}"
        if wanted and splits and wanted not in splits:
            raise InputError(f"{account.path}: no row is in the split {self.split!r}, of {found}.")
        if not wanted and len(splits - {""}) > 1:
            warn(f"{account.path} holds {found}, and all are read. The reader's `split` picks one.")

    def _check_labels(self, path: str, labels: dict[str, object]) -> None:
        meanings, found = self.meanings, excerpt(list(labels.values()))
        mapped = set(map(label_key, self.label_map or {}))
        numbers = {key for key in labels.keys() - mapped if key.isdecimal()}
        lacks_one = 0 < len(numbers) < len(self._numbered)
        if lacks_one and "-1" in labels.keys() - mapped and not self.predicting:
            raise InputError(f"{path}: -1 may be a class, among {found}. {self._advice}")
        if labels.keys() - meanings.keys():
            warn(f"{path}: rows with unknown labels, among {found}, get no gold label.")
        elif lacks_one and (self.labels is None or tuple(self._numbered) != self.classes):
            warn(
                f"{path} has only the labels {found}, where 0, 1, ... mean {list(self._numbered)}. "
                "If it is a two-way set, set the reader's `numeric_labels` option, for example to "
                "['entailment', 'non-entailment']. For another task, train with `labels`, such as "
                "['different', 'same']."
            )
        if self.classes_are_two_way and {meanings.get(key) for key in labels} & set(LABELS[1:]):
            warn(f"{path}: the model has two classes, so neutral and contradiction count as one.")
