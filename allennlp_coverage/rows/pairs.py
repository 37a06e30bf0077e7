"""What a record means as an NLI pair, and which rows of a file are used."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple, Optional

from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.common.notices import warn
from allennlp_coverage.rows.labels import (
    LABELS,
    NON_ENTAILMENT,
    TWO_LABELS,
    USUAL_NUMBERS,
    classes_of,
    is_inference,
    is_word,
    label_key,
    label_meanings,
)
from allennlp_coverage.rows.schema import Schema
from allennlp_coverage.rows.splits import SPLIT_NAMES
from allennlp_coverage.tables.records import EMPTY, UNLABELLED, Record, RowAccount
from allennlp_coverage.tables.values import category, identifier, sentence, whole_number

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
    "split": SPLIT_NAMES,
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
_INFERENCE = f"Known are {', '.join(LABELS)} (or e, n, c, or all of 0, 1, 2), {NON_ENTAILMENT}"
# Prediction looks this far ahead for the three numbers.
_MOST_HELD = 100_000


class NliPair(NamedTuple):
    premise: str
    hypothesis: str
    label: Optional[str]
    id: object
    # By column name.
    groups: dict[str, str]
    where: str
    # As in QNLI, the hypothesis is a question and the premise a sentence that may answer it.
    is_question: bool = False
    # For a checker, the same with its sources apart.
    document: Any = None

    def texts(self, question_first: bool = False) -> tuple[str, str]:
        """In the order that a model reads them."""
        if question_first and self.is_question:
            return self.hypothesis, self.premise
        return self.premise, self.hypothesis


@dataclass
class NliSchema(Schema[NliPair]):
    group_columns: Sequence[str] = GROUP_COLUMNS
    labels: Optional[Sequence[object]] = None
    numeric_labels: Optional[Sequence[str]] = None
    label_map: Optional[Mapping[Any, Any]] = None

    def __post_init__(self) -> None:
        if isinstance(self.group_columns, str):
            raise InputError(f"group_columns must be a list, such as [{self.group_columns!r}].")
        self._groups = {f"group {name}": category(name) for name in self.group_columns}
        groups = {field: [name] for field, name in self._groups.items()}
        self._find_columns({**COLUMN_NAMES, **groups}, _COMPANIONS)
        self.classes = classes_of(self.labels)
        self.classes_are_two_way = set(self.classes) == set(TWO_LABELS)

        # Classes that are numbers themselves stand for no others.
        is_ordered = self.labels is not None and all(whole_number(n) is None for n in self.classes)
        order = self.classes if is_ordered else ()
        if self.numeric_labels is not None:
            self._numbered = self.numeric_labels
        else:
            self._numbered = order if self.trained_with is None else ()
        self.meanings = label_meanings(self._numbered, self.label_map, self.classes)

        earlier = self.trained_with or {}
        numbered = earlier.get("numeric_labels", order if self.trained_with is not None else ())
        theirs = label_meanings(numbered, earlier.get("label_map"), self.classes)
        self.meanings = {key: theirs[key] for key in theirs if is_word(key)} | self.meanings
        differs = "2" in theirs and any(theirs.get(n, to) != to for n, to in USUAL_NUMBERS.items())
        self.takes_usual_numbers = is_inference(self.classes) and not (self._numbered or differs)

    def completed(self, records: Iterable[Record]) -> Iterator[Record]:
        """Only together do 0, 1 and 2 show themselves as the numbers of inference."""
        records, held, found = iter(records), [], set()
        for record in records if self.takes_usual_numbers else ():
            held.append(record)
            found |= {label_key(record.values.get("label"))} & USUAL_NUMBERS.keys()
            if found <= self.meanings.keys():
                yield held.pop()
            elif len(found) == len(USUAL_NUMBERS) or (self.predicting and len(held) > _MOST_HELD):
                break
        numbers = found - self.meanings.keys() if len(found) == len(USUAL_NUMBERS) else set()
        for record in chain(held, records):
            key = label_key(record.values.get("label"))
            if key in numbers:
                record = record._replace(values=record.values | {"label": USUAL_NUMBERS[key]})
            yield record

    def parse(self, record: Record, found: str = "") -> NliPair:
        where, values, names = record
        key = label_key(values.get("label"))
        if key not in self.meanings and not self.predicting:
            label = excerpt(values["label"])
            raise InputError(f"{where}: unknown label {label}. {found}{self._advice(key)}")
        groups = {name: category(values[f]) for f, name in self._groups.items() if f in values}
        meant = self.meanings.get(key)
        if self.classes_are_two_way and meant in LABELS[1:]:
            meant = NON_ENTAILMENT
        return NliPair(
            sentence(values["premise"], "premise", where),
            sentence(values["hypothesis"], "hypothesis", where),
            meant,
            identifier(values.get("id")),
            {name: value for name, value in groups.items() if value},
            where,
            (names.get("premise"), names.get("hypothesis")) == ("sentence", "question"),
        )

    def read(
        self, path: str, purpose: Optional[str] = None, account: Optional[RowAccount] = None
    ) -> Iterator[NliPair]:
        account, labels, fields = account or RowAccount(path), {}, set[str]()
        records = self.records(path, purpose, account)
        for record in records:
            fields.update(record.values)
            key = label_key(record.values.get("label"))
            labels[key] = record.values.get("label")
            if key not in self.meanings and not self.predicting:
                # The error lists the file's other labels too, so that one map mends them all.
                while len(labels) < 30 and (other := next(records, None)):
                    labels[label_key(other.values.get("label"))] = other.values.get("label")
                self.parse(record, f"The labels found are {excerpt([*labels.values()], 600)}. ")
            pair = self.parse(record)
            if pair.label is None and not self.predicting:
                account.add(UNLABELLED, pair.where, pair.id)
            elif self.skip_empty and not self.predicting and "" in pair[:2]:
                account.add(EMPTY, pair.where, pair.id)
            else:
                account.used += 1
                if self.classes_are_two_way and self.meanings.get(key) in LABELS[1:]:
                    account.facts["count_merged"] += 1
                yield pair

        self._check_labels(path, labels)
        account.check_gold(UNLABELLED, "labels", self.columns)
        account.close()
        for field, name in self._groups.items():
            if not (field in fields or name in GROUP_COLUMNS or self.predicting):
                warn(f"{path} has no column {name!r}, which `group_columns` names.")

    def _check_labels(self, path: str, labels: dict[str, object]) -> None:
        meanings, found = self.meanings, excerpt(list(labels.values()))
        unmapped = labels.keys() - set(map(label_key, self.label_map or {}))
        lacks_one = 0 < sum(key.isdecimal() for key in unmapped) < len(self._numbered)
        if lacks_one and "-1" in unmapped and not self.predicting:
            raise InputError(f"{path}: -1 may be a class, among {found}. {self._advice('')}")
        if labels.keys() - meanings.keys():
            warn(f"{path}: rows with unknown labels, among {found}, get no gold label.")
        if self.classes_are_two_way and {meanings.get(key) for key in labels} & set(LABELS[1:]):
            warn(f"{path}: the model has two classes, so neutral and contradiction count as one.")

    def _advice(self, key: str) -> str:
        own = f"The model's labels are {excerpt(list(self.classes), 600)}"
        known = f"{_INFERENCE if self.labels is None else own}, and -, -1 or nothing for no label."
        option, value = "label_map", json.dumps({"yes": self.classes[0], "NA": "-"})
        how = "The reader's `label_map` option gives others a meaning"
        if key.isdecimal():
            order = TWO_LABELS if self.takes_usual_numbers else self.classes
            option, value = "numeric_labels", json.dumps(order)
            how = (
                "Files number their labels differently. The reader's `label_map` option gives any "
                "a meaning, and `numeric_labels` lists the meanings of 0, 1, ... in order"
            )
        return (
            f"""{known} {how}, as in -o '{{"validation_dataset_reader.{option}": {value}}}'. For """
            f"training, give the config function reader={{{option}: ...}}, or `labels` to name "
            "your own classes."
        )
