"""What a record means as an NLI pair, and which rows of a file are used."""

import json
import re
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
    label_name,
    relevance_meanings,
)
from allennlp_coverage.rows.schema import GROUP_COLUMNS, Schema
from allennlp_coverage.rows.splits import SPLIT_NAMES, text_key
from allennlp_coverage.tables.columns import Columns
from allennlp_coverage.tables.layouts import read_records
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
        "atext",
        "passage",
    ),
    "hypothesis": (
        "hypothesis",
        "sentence2",
        "sentence_B",
        "claim",
        "question",
        "question2",
        "#2 String",
        "qtext",
        "query",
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
    "question_id": ("QuestionID", "query_id", "qid"),
}
# These are never mentioned as passed over, and count only where the file also has the second name.
_COMPANIONS = {
    "claim": "claim",
    "evidence": "claim",
    "question": "sentence",
    "sentence": "question",
    "isduplicate": "question1",
    "quality": "#1string",
    "passage": "query",
    "query": "passage",
}
# A hypothesis under one of these names is a question whose answers are ranked.
_QUERIES = ("qtext", "query")
# These files of WikiQA have no header.
_WIKIQA = re.compile(r"wikiqasent[^/!]*$", re.IGNORECASE)
_WIKIQA_POSITIONS = {"hypothesis": 0, "premise": 1, "label": 2}
_INFERENCE = f"Known are {', '.join(LABELS)} (or e, n, c, or all of 0, 1, 2), {NON_ENTAILMENT}"
# Prediction looks this far ahead for the three numbers.
_MOST_HELD = 100_000


class Listed(NamedTuple):
    """A row's place in ranking: what the rows of its list share, and what copies of it share."""

    question: str
    answer: str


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
    # Rows with the same value in the column `group` are not independent.
    cluster: str = ""
    # In ranking, what the rows of one list share.
    question: Optional[str] = None
    # For a checker, the `text_key` of each source.
    source_keys: tuple[bytes, ...] = ()

    @property
    def listed(self) -> Optional[Listed]:
        if self.question is None:
            return None
        return Listed(self.question, text_key(self.premise).hex())

    def texts(self, question_first: bool, hypothesis_first: bool) -> tuple[str, str]:
        """In the order that a model reads them."""
        if hypothesis_first or (question_first and self.is_question):
            return self.hypothesis, self.premise
        return self.premise, self.hypothesis


@dataclass
class NliSchema(Schema[NliPair]):
    group_columns: Sequence[str] = GROUP_COLUMNS
    labels: Optional[Sequence[object]] = None
    numeric_labels: Optional[Sequence[str]] = None
    label_map: Optional[Mapping[Any, Any]] = None
    # Whether rows that share a hypothesis are a list to rank. By default their columns tell.
    ranking: Optional[bool] = None

    def __post_init__(self) -> None:
        self._find_columns(COLUMN_NAMES, _COMPANIONS)
        self.classes = classes_of(self.labels)
        self.classes_are_two_way = set(self.classes) == set(TWO_LABELS)
        self.relevance = relevance_meanings(self.classes)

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

    def ranks(self, record: Record) -> bool:
        if self.ranking is not None:
            return self.ranking
        name = record.names.get("hypothesis")
        return name in _QUERIES or (name == "question" and "question_id" in record.values)

    def _of_file(self, path: str) -> Iterator[Record]:
        if self.own_names or not _WIKIQA.search(path):
            return super()._of_file(path)
        columns = Columns(COLUMN_NAMES, _WIKIQA_POSITIONS, self.predicting, _COMPANIONS)
        records = read_records(path, columns, self.encoding)
        return (each._replace(names={"hypothesis": _QUERIES[0]}) for each in records)

    def _with_relevance(self, record: Record) -> Record:
        """In ranking, 1 marks a right answer, whatever the model calls that."""
        if self.ranks(record):
            key = label_key(record.values.get("label"))
            if key in self.relevance and key not in self.meanings:
                return record._replace(values=record.values | {"label": self.relevance[key]})
        return record

    def completed(self, records: Iterable[Record]) -> Iterator[Record]:
        """Only together do 0, 1 and 2 show themselves as the numbers of inference."""
        records, held, found = map(self._with_relevance, records), [], set()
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
        # Prediction needs no label, and passes an unknown one on as it is written.
        meant = self.meanings[key] if key in self.meanings else label_name(values["label"])
        if self.classes_are_two_way and meant in LABELS[1:]:
            meant = NON_ENTAILMENT
        is_question = (names.get("premise"), names.get("hypothesis")) == ("sentence", "question")
        pair = NliPair(
            sentence(values["premise"], "premise", where),
            sentence(values["hypothesis"], "hypothesis", where),
            meant,
            identifier(values.get("id")),
            where=where,
            is_question=is_question or names.get("hypothesis") in _QUERIES,
            groups=self._groups(record),
            cluster=self._cluster(record),
        )
        return self._in_list(pair, record) if self.ranks(record) else pair

    def _in_list(self, pair: NliPair, record: Record) -> NliPair:
        is_stated = "hypothesis" in (self.own_names or {})
        if record.names.get("hypothesis") in ("sentence2", "sentenceb") and not is_stated:
            raise InputError(
                f"{pair.where}: for ranking, either sentence could be the question. Name it as the "
                "`hypothesis` in the reader's option `columns`, and the answer as the `premise`."
            )
        if not self.relevance and self.predicting:
            return pair
        if not self.relevance:
            raise InputError(
                f"{pair.where}: the rows are answers to rank, but the labels "
                f"{excerpt(list(self.classes))} do not say which are right. To rank them, train "
                "with labels=['0', '1'] and a `label_map` to those. To classify them instead, give "
                """reader={ranking: false}, or -o '{"validation_dataset_reader.ranking": false}'"""
            )
        key = (pair.cluster, category(record.values.get("question_id")), text_key(pair.hypothesis))
        return pair._replace(question=repr(key))

    def read(
        self, path: str, purpose: Optional[str] = None, account: Optional[RowAccount] = None
    ) -> Iterator[NliPair]:
        account, labels = account or RowAccount(path), {}
        records = self.records(path, purpose, account)
        for record in records:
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

    def _check_labels(self, path: str, labels: dict[str, object]) -> None:
        meanings, found = self.meanings, excerpt(list(labels.values()))
        unmapped = labels.keys() - set(map(label_key, self.label_map or {}))
        lacks_one = 0 < sum(key.isdecimal() for key in unmapped) < len(self._numbered)
        if lacks_one and "-1" in unmapped and not self.predicting:
            raise InputError(f"{path}: -1 may be a class, among {found}. {self._advice('')}")
        if labels.keys() - meanings.keys():
            warn(f"{path}: unknown labels, among {found}, are passed on as they are written.")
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
