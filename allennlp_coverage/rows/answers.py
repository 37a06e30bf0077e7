"""What a file with another system's answers means, row by row."""

import ast
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple, Optional, Union

from allennlp_coverage.common.errors import InputError, excerpt, place
from allennlp_coverage.rows.answer_columns import AnswerColumns
from allennlp_coverage.rows.labels import (
    ENTAILMENT,
    NON_ENTAILMENT,
    is_inference,
    label_key,
    label_meanings,
    relevance_meanings,
)
from allennlp_coverage.tables.files import DEFAULT_ENCODING
from allennlp_coverage.tables.json_files import read_json, starts_json
from allennlp_coverage.tables.layouts import content_lines, is_text, read_records
from allennlp_coverage.tables.records import Record
from allennlp_coverage.tables.values import exact_text, identifier, plain

# How far the sum of a row's probabilities may be from 1. They may have been rounded to two places.
_SLACK = 0.02
# A number such as 1,250, in which the comma could mark either decimals or thousands.
_AMBIGUOUS_COMMA = re.compile(r"\W?[1-9]\d{0,2},\d{3}")


class AnswerRow(NamedTuple):
    """A system's answer to one example."""

    where: str
    id: object
    # None if the file gives probabilities alone.
    answer: Optional[str]
    # Whether the answer's column has a name that the gold might have.
    is_vague: bool
    probabilities: Optional[dict[str, float]] = None
    # What else the row says of its example, if anything.
    gold: Optional[str] = None
    hypothesis: object = None
    # The `label_key` of a gold label whose meaning is unknown.
    unknown_gold: Optional[str] = None


class AnswerSchema:
    """
    Reads a file of a system's answers.

    # Parameters

    classes : those that an answer may be. Without any, an answer is a text.
    columns, numeric_labels, label_map, encoding : as for the reader `coverage_nli`.
    ranks : whether the rows are ranked, so that a score or a label such as `relevant` will do.
    """

    def __init__(
        self,
        classes: Sequence[str],
        columns: Optional[Mapping[str, Union[int, str]]] = None,
        numeric_labels: Sequence[str] = (),
        label_map: Optional[Mapping[Any, Any]] = None,
        encoding: str = DEFAULT_ENCODING,
        ranks: bool = False,
    ) -> None:
        meanings = label_meanings(numeric_labels, label_map, classes) if classes else {}
        self._relevance = relevance_meanings(classes) if ranks else {}
        meanings = self._relevance | meanings
        self._meanings = {key: label for key, label in meanings.items() if label is not None}
        self._classes, self._encoding, self._is_numbered = classes, encoding, bool(numeric_labels)
        self._columns = AnswerColumns(list(self._meanings), columns or {}, ranks)
        # The labels that a list of probabilities stands for, if the file's answers show them.
        self._order: Optional[list[str]] = None

    def read(self, path: str) -> Iterator[AnswerRow]:
        """The answers in a table, in JSON, in a bare list of labels, or in SQuAD's own form."""
        if is_text(path):
            records = self._bare_labels(path) if self._classes else self._texts_by_id(path)
            if records is not None:
                return map(self._parse, records)
        records = list(read_records(path, self._columns, self._encoding))
        self._order = self._order_of_lists(records)
        return map(self._parse, records)

    def _bare_labels(self, path: str) -> Optional[Iterable[Record]]:
        """The records of a file that has only a label on each line. None for any other file."""
        lines = content_lines(path, self._encoding)
        first = label_key(lines.peek().text[:1000])
        if first not in self._meanings and not first.isdecimal():
            return None
        filled = (line for line in lines if line.text.strip())
        return (Record(place(path, number), {"label": text}) for number, text in filled)

    def _texts_by_id(self, path: str) -> Optional[Iterable[Record]]:
        """The records of one JSON object with each answer under its id. None for any other file."""
        lines = content_lines(path, self._encoding)
        if not starts_json(lines.peek()):
            return None
        match [value for _, value in islice(read_json(path, lines), 2)]:
            case [dict(by_id)] if by_id and not self._columns.is_header(list(by_id)):
                return (
                    Record(f"{path}, id {excerpt(id, 50)}", {"id": id, "prediction": text})
                    for id, text in by_id.items()
                )
        return None

    def _order_of_lists(self, records: Iterable[Record]) -> Optional[list[str]]:
        """
        The labels that the places in a list of probabilities stand for, or None if that is unclear.

        A place stands for the answer that the file gives wherever that place is the likeliest.
        """
        pairs: set[tuple[int, str]] = set()
        lengths = set()
        for _, values, _ in records:
            written = _unquoted(values.get("probabilities"))
            answer = self._meanings.get(label_key(values.get("prediction", values.get("label"))))
            if isinstance(written, (list, tuple)) and written and answer:
                chances = list(map(_number, written))
                lengths.add(len(chances))
                if chances.count(max(chances)) == 1:
                    pairs.add((chances.index(max(chances)), answer))
        by_place = dict(pairs)
        answers = set(by_place.values())
        is_one_to_one = len(pairs) == len(by_place) == len(answers)
        if len(lengths) != 1 or len(pairs) < 2 or not is_one_to_one:
            return None
        (length,) = lengths
        if len(by_place) == length:
            return [by_place[at] for at in range(length)]
        # Of three or more classes, one may never be the answer.
        unseen = [label for label in self._classes if label not in answers]
        if len(unseen) == 1 and length == len(self._classes):
            return [by_place.get(at, unseen[0]) for at in range(length)]
        return None

    def _parse(self, record: Record) -> AnswerRow:
        if not self._classes:
            return _text_answer(record)
        where, values, _ = record
        answer, is_vague = None, False
        # The field `label` is the gold beside a prediction or a score, and otherwise the answer.
        gold = values.get("gold", values.get("label"))
        if "prediction" in values:
            answer = self._label(values["prediction"], where)
            probabilities = self._probabilities(values, where, has_answer=True)
        elif "score" in values:
            probabilities = self._of_score(values["score"], where)
        else:
            gold = values.get("gold")
            if "label" in values:
                answer, is_vague = self._label(values["label"], where), True
            probabilities = self._probabilities(values, where, has_answer=answer is not None)

        gold_key = label_key(gold)
        is_unknown = gold_key not in self._meanings and gold_key not in ("", "-1")
        return AnswerRow(
            where=where,
            id=identifier(values.get("id")),
            answer=answer,
            is_vague=is_vague,
            probabilities=probabilities,
            gold=self._meanings.get(gold_key),
            hypothesis=values.get("hypothesis"),
            unknown_gold=gold_key if is_unknown else None,
        )

    def _label(self, written: object, where: str) -> str:
        """The class that a written label means."""
        key = label_key(written)
        if not key:
            raise InputError(f"{where}: the row has no answer.")
        if key not in self._meanings:
            advice = (
                "Systems number their labels differently, so give the variant reader: "
                "{numeric_labels: [...]} with the labels for 0, 1, ..."
                if key.isdecimal()
                else "The variant's reader: {label_map: {...}} gives others a meaning."
            )
            classes = excerpt(list(self._classes))
            raise InputError(
                f"{where}: the label {excerpt(written)} is none of {classes}. {advice}"
            )
        return self._meanings[key]

    def _probabilities(
        self, values: dict[str, Any], where: str, has_answer: bool
    ) -> Optional[dict[str, float]]:
        """The row's probability for each class, as given. None if it has only an answer."""
        pairs = self._pairs(values.get("probabilities"), where, has_answer)
        if not pairs:
            fields = self._columns.label_fields
            pairs = [(fields[field], value) for field, value in values.items() if field in fields]
        if not pairs and "score" in values:
            return self._of_score(values["score"], where)
        if not pairs and has_answer:
            return None
        chances: dict[str, float] = {}
        for written, value in pairs:
            label = self._label(written, where)
            chances[label] = chances.get(label, 0) + _probability(value, where)
        if len(chances) == 1:
            ((label, chance),) = chances.items()
            if opposite := self._opposite(label):
                chances[opposite] = 1 - chance
        total = sum(chances.values())
        if abs(total - 1) > _SLACK:
            raise InputError(
                f"{where}: the probabilities of {excerpt(list(chances))} sum to {total:.3g}, not 1."
            )
        return chances  # They are not scaled to a sum of 1, so that ties between rows stay ties.

    def _opposite(self, label: str) -> Optional[str]:
        """The label that has the rest of the probability, if there is just one."""
        if len(self._classes) == 2 and label in self._classes:
            first, second = self._classes
            return second if label == first else first
        if is_inference(self._classes):
            return {ENTAILMENT: NON_ENTAILMENT, NON_ENTAILMENT: ENTAILMENT}.get(label)
        return None

    def _of_score(self, score: object, where: str) -> dict[str, float]:
        """
        Probabilities that rank rows as their scores do.

        A plain sigmoid would round all large scores to 1, so `asinh` first makes them small.
        """
        if not math.isfinite(number := _number(score)):
            raise InputError(f"{where}: expected a number as the score, not {excerpt(score)}.")
        if _AMBIGUOUS_COMMA.fullmatch(str(score).strip()):
            raise InputError(f"{where}: the comma in {score} may mark thousands. Write a point.")
        odds = math.exp(math.asinh(number))
        return {self._relevance["0"]: 1 / (1 + odds), self._relevance["1"]: odds / (1 + odds)}

    def _pairs(self, value: object, where: str, has_answer: bool) -> list[tuple[Any, Any]]:
        """Each label of the field `probabilities` as it is written, with its probability."""
        value = _unquoted(value)
        if isinstance(value, Mapping):
            return list(value.items())
        if isinstance(value, (list, tuple)):
            if self._is_numbered or "0" in self._meanings or not has_answer:
                return list(enumerate(value))  # The places are numeric labels.
            if self._order is None:
                raise InputError(
                    f"{where}: the probabilities are a list, and the answers do not tell its "
                    "order. Give the variant reader: {numeric_labels: [...]} with their labels in "
                    "order."
                )
            return list(zip(self._order, value, strict=False))
        if value not in (None, ""):
            raise InputError(
                f"{where}: expected the probabilities by label, but found {excerpt(value)}."
            )
        return []


def _text_answer(record: Record) -> AnswerRow:
    """The answer to a question, which may be any text."""
    where, values, names = record
    if "prediction" in values:
        written, is_vague = values["prediction"], False
    else:  # Only AllenNLP's name for an answer is never that of the gold.
        written, is_vague = values.get("label"), names.get("label") != "bestspanstr"
    answer = exact_text(written, "answer", where)
    return AnswerRow(where, identifier(values.get("id")), answer, is_vague)


def _unquoted(value: object) -> object:
    """The list or dict that a table's cell holds as text. Any other value stays as it is."""
    value = plain(value)
    if isinstance(value, str) and value.strip():
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return ast.literal_eval(value.strip())
    return value


def _number(value: object) -> float:
    """The number that a value spells, perhaps with a decimal comma or in per cent. Else NaN."""
    text = unicodedata.normalize("NFKC", str(value)).strip()
    text = text.replace(",", ".").replace("\u2212", "-")
    try:
        return float(text.removesuffix("%")) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return math.nan


def _probability(value: object, where: str) -> float:
    number = _number(value)
    if not 0 <= number <= 1 + 1e-6:
        advice = " Logits need a softmax first." if math.isfinite(number) else ""
        raise InputError(
            f"{where}: expected a probability from 0 to 1, not {excerpt(value)}.{advice}"
        )
    return min(number, 1.0)
