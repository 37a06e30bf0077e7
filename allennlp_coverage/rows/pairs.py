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
# These names are common words. Each counts only where the file also has the second name, and never
# competes with another column.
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
# The labels that a model of two classes counts as one.
_MERGED = ("neutral", "contradiction")
# In rows: prediction looks this far ahead for all of the labels 0, 1 and 2.
_MOST_HELD = 100_000
# An error about an unknown label lists up to so many of the file's labels.
_MOST_LISTED = 30


class Listed(NamedTuple):
    """A row's place in ranking."""

    # The same for all rows of one list.
    question: str
    # The same for rows that give the same answer.
    answer: str


class NliPair(NamedTuple):
    """Two texts, with their gold label if they have one."""

    premise: str
    hypothesis: str
    label: Optional[str]
    id: object
    # The row's value in each of the reader's `group_columns`, by the column's name.
    groups: dict[str, str]
    where: str
    # As in QNLI, the hypothesis is a question and the premise a sentence that may answer it.
    is_question: bool = False
    # For a checker, the `Document` that the pair stands for.
    document: Any = None
    # Rows with the same value in the column `group` are not independent.
    cluster: str = ""
    # In ranking, what the rows of one list share.
    question: Optional[str] = None
    # For a checker, the `text_key` of each source.
    source_keys: tuple[bytes, ...] = ()

    @property
    def listed(self) -> Optional[Listed]:
        """The row's place in ranking, or None if it is not ranked."""
        if self.question is None:
            return None
        return Listed(self.question, text_key(self.premise).hex())

    def texts(self, question_first: bool, hypothesis_first: bool) -> tuple[str, str]:
        """
        The two texts in the order that a model reads them. The parameters are its reader's options.
        """
        if hypothesis_first or (question_first and self.is_question):
            return self.hypothesis, self.premise
        return self.premise, self.hypothesis


@dataclass
class NliSchema(Schema[NliPair]):
    """Reads records as pairs. The reader `coverage_nli` describes the options."""

    group_columns: Sequence[str] = GROUP_COLUMNS
    labels: Optional[Sequence[object]] = None
    numeric_labels: Optional[Sequence[str]] = None
    label_map: Optional[Mapping[Any, Any]] = None
    # Whether rows that share a hypothesis are a list to rank. By default their columns tell.
    ranking: Optional[bool] = None

    def __post_init__(self) -> None:
        self._find_columns(COLUMN_NAMES, _COMPANIONS)
        self.classes = classes_of(self.labels)
        self.relevance = relevance_meanings(self.classes)
        self._is_two_way = set(self.classes) == set(TWO_LABELS)

        # What 0, 1, ... stand for in this file, as far as the options say.
        self._numbered: Sequence[str] = ()
        if self.numeric_labels is not None:
            self._numbered = self.numeric_labels
        elif self.trained_with is None:
            self._numbered = self._listed_classes()
        self.meanings = label_meanings(self._numbered, self.label_map, self.classes)
        # Whether a file with all of 0, 1 and 2 is taken to mean the `USUAL_NUMBERS` by them.
        self._takes_usual_numbers = is_inference(self.classes) and not self._numbered
        if self.trained_with is not None:
            self._inherit_meanings(self.trained_with)

    def _listed_classes(self) -> Sequence[str]:
        """The classes in the order of the option `labels`, unless any is a number itself."""
        has_numbers = any(whole_number(label) is not None for label in self.classes)
        return () if self.labels is None or has_numbers else self.classes

    def _inherit_meanings(self, trained_with: Mapping[str, Any]) -> None:
        """Keeps what the training file's words meant. Its numbers may mean something else here."""
        numbered = trained_with.get("numeric_labels", self._listed_classes())
        in_training = label_meanings(numbered, trained_with.get("label_map"), self.classes)
        words = {key: meaning for key, meaning in in_training.items() if is_word(key)}
        self.meanings = words | self.meanings

        is_unusual = any(
            in_training.get(number, usual) != usual for number, usual in USUAL_NUMBERS.items()
        )
        if "2" in in_training and is_unusual:  # This file could follow either order.
            self._takes_usual_numbers = False

    def ranks(self, record: Record) -> bool:
        """Whether the record is one of the answers to a question, which are to be ranked."""
        if self.ranking is not None:
            return self.ranking
        name = record.names.get("hypothesis")
        return name in _QUERIES or (name == "question" and "question_id" in record.values)

    def _of_file(self, path: str) -> Iterator[Record]:
        if self.own_names or not _WIKIQA.search(path):
            return super()._of_file(path)
        columns = Columns(COLUMN_NAMES, _WIKIQA_POSITIONS, self.predicting, _COMPANIONS)
        records = read_records(path, columns, self.encoding)
        # As if its question's column had a name that marks a list to rank.
        return (record._replace(names={"hypothesis": _QUERIES[0]}) for record in records)

    def completed(self, records: Iterable[Record]) -> Iterator[Record]:
        """The records, with a class in place of a label of ranking and of the usual numbers."""
        records = map(self._with_relevance, records)
        return self._with_usual_numbers(records) if self._takes_usual_numbers else records

    def _with_relevance(self, record: Record) -> Record:
        """The record with the model's class in place of a label of ranking, such as 1 for right."""
        if self.ranks(record):
            key = _label_key_of(record)
            if key in self.relevance and key not in self.meanings:
                return _with_label(record, self.relevance[key])
        return record

    def _with_usual_numbers(self, records: Iterator[Record]) -> Iterator[Record]:
        """
        Gives 0, 1 and 2 their usual meanings, if all three occur.

        From the first of them that has no meaning, records are held back until that is known.
        """
        held, numbers = [], set()
        for record in records:
            if (key := _label_key_of(record)) in USUAL_NUMBERS:
                numbers.add(key)
            if numbers <= self.meanings.keys():
                yield record
                continue
            held.append(record)
            if numbers == USUAL_NUMBERS.keys() or (self.predicting and len(held) > _MOST_HELD):
                break

        has_all = numbers == USUAL_NUMBERS.keys()
        for record in chain(held, records):
            key = _label_key_of(record)
            if has_all and key in USUAL_NUMBERS and key not in self.meanings:
                record = _with_label(record, USUAL_NUMBERS[key])
            yield record

    def parse(self, record: Record) -> NliPair:
        where, values, names = record
        label = self._label(record)
        is_qnli = names.get("premise") == "sentence" and names.get("hypothesis") == "question"
        pair = NliPair(
            premise=sentence(values["premise"], "premise", where),
            hypothesis=sentence(values["hypothesis"], "hypothesis", where),
            label=label,
            id=identifier(values.get("id")),
            groups=self._groups(record),
            where=where,
            is_question=is_qnli or names.get("hypothesis") in _QUERIES,
            cluster=self._cluster(record),
        )
        return self._in_list(pair, record) if self.ranks(record) else pair

    def _label(self, record: Record) -> Optional[str]:
        """The record's class. Prediction passes an unknown label on as it is written."""
        key = _label_key_of(record)
        if key in self.meanings:
            label = self.meanings[key]
        elif self.predicting:
            label = label_name(record.values["label"])
        else:
            raise self._unknown_label(record)
        return NON_ENTAILMENT if self._is_merged(label) else label

    def _is_merged(self, label: Optional[str]) -> bool:
        return self._is_two_way and label in _MERGED

    def _in_list(self, pair: NliPair, record: Record) -> NliPair:
        """The pair with its `question`, which tells the list that it is ranked in."""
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
        account = account or RowAccount(path)
        labels = {}  # As the file writes them, by `label_key`.
        records = self.records(path, purpose, account)
        for record in records:
            key = _label_key_of(record)
            labels[key] = record.values.get("label")
            if key not in self.meanings and not self.predicting:
                # The error lists the file's other labels too, so that one map mends them all.
                while len(labels) < _MOST_LISTED and (other := next(records, None)):
                    labels[_label_key_of(other)] = other.values.get("label")
                raise self._unknown_label(record, list(labels.values()))
            pair = self.parse(record)
            if cause := self._why_left_out(pair):
                account.add(cause, pair.where, pair.id)
                continue
            account.used += 1
            if self._is_merged(self.meanings.get(key)):
                account.facts["count_merged"] += 1
            yield pair

        self._check_labels(path, labels)
        account.check_gold(UNLABELLED, "labels", self.columns)
        account.close()

    def _why_left_out(self, pair: NliPair) -> Optional[str]:
        if self.predicting:
            return None
        if pair.label is None:
            return UNLABELLED
        if self.skip_empty and not (pair.premise and pair.hypothesis):
            return EMPTY
        return None

    def _check_labels(self, path: str, labels: dict[str, object]) -> None:
        """Refuses or warns of what only all of a file's `labels` together can show."""
        found = excerpt(list(labels.values()))
        unmapped = labels.keys() - set(map(label_key, self.label_map or {}))
        num_numbers = sum(key.isdecimal() for key in unmapped)
        lacks_a_number = 0 < num_numbers < len(self._numbered)
        if lacks_a_number and "-1" in unmapped and not self.predicting:
            raise InputError(f"{path}: -1 may be a class, among {found}. {self._advice('')}")
        if labels.keys() - self.meanings.keys():
            warn(f"{path}: unknown labels, among {found}, are passed on as they are written.")
        if any(self._is_merged(self.meanings.get(key)) for key in labels):
            warn(f"{path}: the model has two classes, so neutral and contradiction count as one.")

    def _unknown_label(self, record: Record, all_labels: Sequence[object] = ()) -> InputError:
        label = excerpt(record.values["label"])
        listed = f"The labels found are {excerpt(all_labels, 600)}. " if all_labels else ""
        advice = self._advice(_label_key_of(record))
        return InputError(f"{record.where}: unknown label {label}. {listed}{advice}")

    def _advice(self, key: str) -> str:
        """For messages: the known labels, and the option that would explain this one."""
        if self.labels is None:
            classes = _INFERENCE
        else:
            classes = f"The model's labels are {excerpt(list(self.classes), 600)}"
        known = f"{classes}, and -, -1 or nothing for no label."
        if not key.isdecimal():
            option, value = "label_map", json.dumps({"yes": self.classes[0], "NA": "-"})
            how = "The reader's `label_map` option gives others a meaning"
        else:
            order = TWO_LABELS if self._takes_usual_numbers else self.classes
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


def _label_key_of(record: Record) -> str:
    return label_key(record.values.get("label"))


def _with_label(record: Record, label: str) -> Record:
    return record._replace(values=record.values | {"label": label})
