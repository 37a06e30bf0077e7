"""A model's answers to some pairs, what makes one right, and their scores."""

from collections.abc import Sequence
from typing import NamedTuple, Optional

import numpy

from allennlp_coverage.rows.labels import ENTAILMENT, LABELS, NON_ENTAILMENT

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


ECE_BINS = 15


class ClassScores:
    """
    `values` has each metric that these rows can have. The classes are the gold labels among them.
    Where the rows or the model have non-entailment, neutral and contradiction count as that.
    """

    def __init__(self, answers: Answers, golds: Sequence[str]) -> None:
        names = {*answers.given, *answers.labels, *golds}
        merged = {name: as_two_way(name) if NON_ENTAILMENT in names else name for name in names}
        classes = sorted({merged[gold] for gold in set(golds)})
        # The classes that no row has come last.
        order = [*classes, *sorted(set(merged.values()) - set(classes))]
        numbers = {name: number for number, name in enumerate(order)}
        self._golds, self._given, columns = (
            numpy.array([numbers[merged[name]] for name in each], int)
            for each in (golds, answers.given, answers.labels)
        )
        self._classes = range(len(classes))
        f1 = [above.sum() / below.sum() for above, below in map(self._of_f1, self._classes)]
        self.values = {"macro_f1": float(numpy.mean(f1))}
        self._of_auc: dict[str, int] = {}
        if answers.probabilities is None:
            return

        # Shape: (num_rows, num_classes)
        self._chances = answers.probabilities.astype(float) @ (columns[:, None] == self._classes)
        confidence = (answers.probabilities * (columns == self._given[:, None])).sum(1, float)
        if len(classes) > 1:
            self._of_auc = {f"auc_{name}": number for number, name in enumerate(classes)}
            areas = {
                key: auc(self._golds == number, self._chances[:, number])
                for key, number in self._of_auc.items()
            }
            self.values |= {"auc": float(numpy.mean([*areas.values()])), **areas}
        bins = numpy.ceil(confidence * ECE_BINS).clip(1, ECE_BINS).astype(int)
        gaps = (self._golds == self._given) - confidence
        self._errors = gaps * numpy.sign(numpy.bincount(bins, gaps))[bins]
        self.values["ece"] = float(self._errors.mean())

    def by_row(self, metric: str) -> numpy.ndarray:
        """
        The metric's value plus each row's influence on it. Their mean is the metric, and they vary
        as the terms of a mean would, so intervals treat every metric as they treat accuracy.
        """
        if metric == "ece":
            return self._errors
        if metric == "macro_f1":
            influence = sum(map(self._on_f1, self._classes)) / len(self._classes)
        elif metric == "auc":
            influence = sum(map(self._on_auc, self._classes)) / len(self._classes)
        else:
            influence = self._on_auc(self._of_auc[metric])
        return self.values[metric] + numpy.asarray(influence)

    def _of_f1(self, number: int) -> tuple[numpy.ndarray, numpy.ndarray]:
        """F1 is the ratio of the means of these two."""
        gold, given = self._golds == number, self._given == number
        return 2.0 * (gold & given), gold.astype(float) + given

    def _on_f1(self, number: int) -> numpy.ndarray:
        above, below = self._of_f1(number)
        return (above - below * above.sum() / below.sum()) / below.mean()

    def _on_auc(self, number: int) -> numpy.ndarray:
        """DeLong's: the share of the other side's rows against which a row is ranked rightly."""
        positive, chances = self._golds == number, self._chances[:, number]
        influence = numpy.empty(len(chances))
        for side, sign in ((positive, 1), (~positive, -1)):
            share = _share_below(chances[side], chances[~side])
            influence[side] = sign * (share - share.mean()) / side.mean()
        return influence


def auc(positive: numpy.ndarray, scores: numpy.ndarray) -> float:
    return float(_share_below(scores[positive], scores[~positive]).mean())


def _share_below(scores: numpy.ndarray, others: numpy.ndarray) -> numpy.ndarray:
    """For each score, the share of the others that are lower. A tie counts as half."""
    others = numpy.sort(others)
    below = others.searchsorted(scores, "left") + others.searchsorted(scores, "right")
    return below / (2 * len(others))
