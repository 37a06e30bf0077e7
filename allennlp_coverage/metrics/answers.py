"""A model's answers to some pairs, and what makes one right."""

from collections.abc import Sequence
from typing import NamedTuple, Optional

import numpy

from allennlp_coverage.data.rows.nli_labels import ENTAILMENT, LABELS, NON_ENTAILMENT

_NOT_ENTAILED = {NON_ENTAILMENT, *LABELS} - {ENTAILMENT}


class Answers(NamedTuple):
    given: Sequence[str]
    # The columns of `probabilities`.
    labels: Sequence[str] = ()
    # Each row sums to 1, but for rounding. Shape: (num_rows, num_labels)
    probabilities: Optional[numpy.ndarray] = None

    def take(self, rows: Sequence[int]) -> "Answers":
        probabilities = None if self.probabilities is None else self.probabilities[list(rows)]
        return Answers([self.given[row] for row in rows], self.labels, probabilities)


def is_right(answer: str, gold: str) -> bool:
    """Non-entailment agrees with neutral and with contradiction, whichever side has it."""
    return answer == gold or (NON_ENTAILMENT in (answer, gold) and {answer, gold} < _NOT_ENTAILED)


def right_labels(labels: Sequence[str], golds: Sequence[str]) -> numpy.ndarray:
    """Whether each label is right for each row. Shape: (num_rows, num_labels)"""
    numbers = {gold: number for number, gold in enumerate(dict.fromkeys(golds))}
    table = numpy.array([[is_right(label, gold) for label in labels] for gold in numbers])
    return table[[numbers[gold] for gold in golds]]


def as_two_way(label: str) -> str:
    return NON_ENTAILMENT if label in _NOT_ENTAILED else label


def likeliest(probabilities: numpy.ndarray, labels: Sequence[str], two_way: bool) -> numpy.ndarray:
    """Each row's column. With `two_way`, entailment must be likelier than the others together."""
    if two_way:
        is_entailment = numpy.array([label == ENTAILMENT for label in labels])
        probabilities = numpy.where(is_entailment & (probabilities <= 0.5), 0, probabilities)
    return probabilities.argmax(axis=-1)
