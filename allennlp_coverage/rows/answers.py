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
from allennlp_coverage.rows.labels import (
    ENTAILMENT,
    NON_ENTAILMENT,
    is_inference,
    label_key,
    label_meanings,
    relevance_meanings,
)
from allennlp_coverage.rows.pairs import COLUMN_NAMES
from allennlp_coverage.tables.columns import Columns, name_key
from allennlp_coverage.tables.files import DEFAULT_ENCODING
from allennlp_coverage.tables.json_files import read_json, starts_json
from allennlp_coverage.tables.layouts import content_lines, is_text, read_records
from allennlp_coverage.tables.records import Record
from allennlp_coverage.tables.values import exact_text, identifier, plain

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
# A file may as well have the gold under these.
_VAGUE = ("label", "answer", "best_span_str")
_GOLD = ("gold_label", "gold", "true_label", "y_true")
_PROBABILITIES = ("probabilities", "probs", "label_probs")
_MARKS = ("p", "prob", "proba", "probability", "score", "probabilities.")
# Probabilities may have been rounded to two places.
_SLACK = 0.02


class AnswerColumns(Columns):
    """
    A header needs an answer or probabilities. `labels` are the ways to write a label, each of which
    may name a column, as in `p_neutral`; its field is `of neutral`.
    """

    def __init__(
        self, labels: Sequence[str], configured: Mapping[str, Union[int, str]], ranks: bool
    ) -> None:
        self.of_labels = {f"of {label}": label for label in labels}
        usual = {
            "prediction": _PREDICTION,
            "id": COLUMN_NAMES["id"],
            "gold": _GOLD,
            "label": _VAGUE,
            "probabilities": _PROBABILITIES,
            "score": ("score", "logit") if ranks else (),
            "hypothesis": ("hypothesis", "sentence2", "sentence_B"),
        }
        for field, label in self.of_labels.items():
            marked = (name for mark in _MARKS for name in (f"{mark}_{label}", f"{label}_{mark}"))
            bare = [label] if len(label) > 1 or label.isdecimal() else []
            usual[field] = (*marked, f"p({label})", *bare)
        companions = {name_key(name): name_key(name) for name in _PREDICTION}
        super().__init__(usual, configured, lenient=False, companions=companions)

    def is_header(self, cells: Sequence[str]) -> bool:
        """One label alone is no header, but the first row of a list."""
        if not any(map(self._knows, cells)):
            return False
        fields = ("prediction", "label", "probabilities", "score")
        if any(self.candidates(field, cells) for field in fields):
            return True
        named = {cells[at] for field in self.of_labels for at in self.candidates(field, cells)}
        bare = set(map(name_key, self.of_labels.values()))
        return len(named) > 1 or any(name_key(name) not in bare for name in named)

    def repeats_header(self, cells: Sequence[str], places: dict[str, int]) -> bool:
        """Here a row of values may look like a header, so only a name that is no label tells."""
        keys = {name_key(cells[at][:100]) for at in places.values()}
        if not keys <= self._known or all(key.isdecimal() for key in keys):
            return False
        fields = places.keys() - self.of_labels.keys()
        return all(self.candidates(field, cells) for field in fields) and self.is_header(cells)

    def expected(self, field: Optional[str] = None) -> str:
        answers = ", ".join([*self.names["prediction"][:3], "label"])
        example = next(iter(self.of_labels.values()), None)
        chances = f" or probabilities (`probabilities`, or columns such as p_{example})"
        return f"the answer ({answers}){chances if example else ''}"


class AnswerRow(NamedTuple):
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
    """Without `classes` an answer is any text. The options are those of `coverage_nli`."""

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
        # The labels of a list of probabilities, where the file's own answers have told them.
        self._order: Optional[list[str]] = None

    def read(self, path: str) -> Iterator[AnswerRow]:
        """A text file may also be a bare list, with a label on each line."""
        if self._classes and is_text(path):
            lines = content_lines(path, self._encoding)
            first = label_key(lines.peek().text[:1000])
            if first in self._meanings or first.isdecimal():
                filled = (line for line in lines if line.text.strip())
                return (self._parse(Record(place(path, n), {"label": text})) for n, text in filled)
        if not self._classes and (by_id := self._by_id(path)):
            return (
                self._parse(Record(f"{path}, id {excerpt(id, 50)}", {"id": id, "prediction": text}))
                for id, text in by_id.items()
            )
        records = list(read_records(path, self._columns, self._encoding))
        self._order = self._order_of_lists(records)
        return map(self._parse, records)

    def _order_of_lists(self, records: Iterable[Record]) -> Optional[list[str]]:
        """None unless each place is the likeliest for one answer, and each answer has one place."""
        found, lengths = set(), set()
        for _, values, _ in records:
            given = _unquoted(values.get("probabilities"))
            answer = self._meanings.get(label_key(values.get("prediction", values.get("label"))))
            if isinstance(given, (list, tuple)) and given and answer:
                chances = list(map(_number, given))
                lengths.add(len(chances))
                if chances.count(max(chances)) == 1:
                    found.add((chances.index(max(chances)), answer))
        by_place = dict(found)
        if len(lengths) != 1 or not 2 <= len(found) == len(by_place) == len({*by_place.values()}):
            return None
        (length,) = lengths
        if len(by_place) == length:
            return [by_place[at] for at in range(length)]
        # Of three or more classes, one may never be the answer.
        unseen = [label for label in self._classes if label not in by_place.values()]
        if len(unseen) == 1 and length == len(self._classes):
            return [by_place.get(at, unseen[0]) for at in range(length)]
        return None

    def _by_id(self, path: str) -> Optional[dict[str, str]]:
        """SQuAD's own form is one JSON object, with each question's answer under its id."""
        if not is_text(path) or not starts_json(
            (lines := content_lines(path, self._encoding)).peek()
        ):
            return None
        found: list[Any] = [value for _, value in islice(read_json(path, lines), 2)]
        is_one = len(found) == 1 and isinstance(found[0], dict)
        return found[0] if is_one and not self._columns.is_header(list(found[0])) else None

    def _parse(self, record: Record) -> AnswerRow:
        where, values, names = record
        id, is_vague = identifier(values.get("id")), "prediction" not in values
        written = values.get("label" if is_vague else "prediction")
        if not self._classes:
            is_vague = is_vague and names.get("label") != "bestspanstr"
            return AnswerRow(where, id, exact_text(written, "answer", where), is_vague)
        if "score" in values and is_vague:  # The column `label` beside it is the gold.
            chances = self._of_score(values["score"], where)
            gold, unknown = self._gold(values.get("gold", values.get("label")))
            hypothesis = values.get("hypothesis")
            return AnswerRow(where, id, None, False, chances, gold, hypothesis, unknown)
        has_answer = not is_vague or "label" in values
        gold, unknown = self._gold(values.get("gold", None if is_vague else values.get("label")))
        return AnswerRow(
            where,
            id,
            self._label(written, where) if has_answer else None,
            is_vague and has_answer,
            self._probabilities(values, where, has_answer),
            gold,
            values.get("hypothesis"),
            unknown,
        )

    def _gold(self, written: object) -> tuple[Optional[str], Optional[str]]:
        """A gold label's meaning, or else its key. A mark of having no label has neither."""
        key = label_key(written)
        if key in self._meanings:
            return self._meanings[key], None
        return None, None if key in ("", "-1") else key

    def _label(self, written: object, where: str) -> str:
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
        fields = self._columns.of_labels
        pairs = [(fields[field], value) for field, value in values.items() if field in fields]
        pairs = self._pairs(values.get("probabilities"), where, has_answer) or pairs
        if not pairs and "score" in values:
            return self._of_score(values["score"], where)
        if not pairs and has_answer:
            return None
        found: dict[str, float] = {}
        for written, value in pairs:
            label = self._label(written, where)
            found[label] = found.get(label, 0) + _probability(value, where)
        if len(found) == 1:
            ((label, chance),) = found.items()
            if len(self._classes) == 2 and label in self._classes:
                found |= {other: 1 - chance for other in self._classes if other != label}
            elif is_inference(self._classes) and label in (ENTAILMENT, NON_ENTAILMENT):
                found[NON_ENTAILMENT if label == ENTAILMENT else ENTAILMENT] = 1 - chance
        total = sum(found.values())
        if abs(total - 1) > _SLACK:
            raise InputError(
                f"{where}: the probabilities of {excerpt(list(found))} sum to {total:.3g}, not 1."
            )
        return found  # As given, so that ties stay ties.

    def _of_score(self, score: object, where: str) -> dict[str, float]:
        """Only its order counts. Scores of any size keep theirs in these probabilities."""
        if not math.isfinite(number := _number(score)):
            raise InputError(f"{where}: expected a number as the score, not {excerpt(score)}.")
        if re.fullmatch(r"\W?[1-9]\d{0,2},\d{3}", str(score).strip()):
            raise InputError(f"{where}: the comma in {score} may mark thousands. Write a point.")
        odds = math.exp(math.asinh(number))
        return {self._relevance["0"]: 1 / (1 + odds), self._relevance["1"]: odds / (1 + odds)}

    def _pairs(self, given: object, where: str, has_answer: bool) -> list[tuple[Any, Any]]:
        """Each label as it is written, with its probability."""
        given = _unquoted(given)
        if isinstance(given, Mapping):
            return list(given.items())
        if isinstance(given, (list, tuple)):
            if self._is_numbered or "0" in self._meanings or not has_answer:
                return list(enumerate(given))
            if self._order is None:
                raise InputError(
                    f"{where}: the probabilities are a list, and the answers do not tell its "
                    "order. Give the variant reader: {numeric_labels: [...]} with their labels in "
                    "order."
                )
            return list(zip(self._order, given, strict=False))
        if given not in (None, ""):
            raise InputError(
                f"{where}: expected the probabilities by label, but found {excerpt(given)}."
            )
        return []


def _unquoted(given: object) -> object:
    """A table's cell holds a list or an object as text."""
    given = plain(given)
    if isinstance(given, str) and given.strip():
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return ast.literal_eval(given.strip())
    return given


def _number(value: object) -> float:
    text = unicodedata.normalize("NFKC", str(value)).strip().replace(",", ".")
    text = text.replace("\u2212", "-")
    with suppress(ValueError):
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    return math.nan


def _probability(value: object, where: str) -> float:
    number = _number(value)
    if not 0 <= number <= 1 + 1e-6:
        advice = " Logits need a softmax first." if math.isfinite(number) else ""
        raise InputError(
            f"{where}: expected a probability from 0 to 1, not {excerpt(value)}.{advice}"
        )
    return min(number, 1.0)
