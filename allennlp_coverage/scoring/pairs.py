"""A model's answers to some pairs, what makes one right, and their scores."""

from collections.abc import Sequence
from typing import NamedTuple, Optional

import numpy

from allennlp_coverage.rows.labels import ENTAILMENT, LABELS, NON_ENTAILMENT

_NOT_ENTAILED = {NON_ENTAILMENT, *LABELS} - {ENTAILMENT}


class Answers(NamedTuple):
    """A model's answer to each row, with its probabilities if it gives any."""

    given: Sequence[str]
    # The columns of `probabilities`.
    labels: Sequence[str] = ()
    # Each row sums to 1, but for rounding. Shape: (num_rows, num_labels)
    probabilities: Optional[numpy.ndarray] = None

    def take(self, rows: Sequence[int]) -> "Answers":
        """The answers to these rows alone."""
        probabilities = None if self.probabilities is None else self.probabilities[list(rows)]
        return Answers([self.given[row] for row in rows], self.labels, probabilities)


def is_right(answer: str, gold: str) -> bool:
    """
    Whether an `answer` agrees with the `gold` label.

    Non-entailment agrees with neutral and with contradiction.
    """
    if answer == gold:
        return True
    return NON_ENTAILMENT in (answer, gold) and answer in _NOT_ENTAILED and gold in _NOT_ENTAILED


def right_labels(labels: Sequence[str], golds: Sequence[str]) -> numpy.ndarray:
    """Whether each label is right for each row. Shape: (num_rows, num_labels)"""
    numbers = {gold: number for number, gold in enumerate(dict.fromkeys(golds))}
    table = numpy.array([[is_right(label, gold) for label in labels] for gold in numbers])
    return table[[numbers[gold] for gold in golds]]


def as_two_way(label: str) -> str:
    """A label among two classes: neutral and contradiction become non-entailment."""
    return NON_ENTAILMENT if label in _NOT_ENTAILED else label


def likeliest(probabilities: numpy.ndarray, labels: Sequence[str], two_way: bool) -> numpy.ndarray:
    """
    For each row, the index of its likeliest label.

    With `two_way`, entailment is chosen only if it is likelier than the others together.
    """
    if two_way:
        is_entailment = numpy.array([label == ENTAILMENT for label in labels])
        probabilities = numpy.where(is_entailment & (probabilities <= 0.5), 0, probabilities)
    return probabilities.argmax(axis=-1)


ECE_BINS = 15


class ClassScores:
    """
    Macro F1, AUC and the expected calibration error (ECE) of some answers.

    `values` has each metric that these answers can have, by name. Without probabilities that is
    only `macro_f1`, and AUC needs rows of two classes.

    The classes are the gold labels among the rows. If the rows or the model have non-entailment,
    neutral and contradiction count as that.
    """

    def __init__(self, answers: Answers, golds: Sequence[str]) -> None:
        class_names, numbers = _number_classes(answers, golds)
        self._classes = range(len(class_names))
        # Shape of each: (num_rows,)
        self._golds = numpy.array([numbers[label] for label in golds], int)
        self._given = numpy.array([numbers[label] for label in answers.given], int)
        # The number of the class behind each metric such as `auc_neutral`.
        self._class_of_auc: dict[str, int] = {}

        self.values = {"macro_f1": float(numpy.mean([self._f1(n) for n in self._classes]))}
        if answers.probabilities is None:
            return

        # The class of each column of the probabilities. Shape: (num_labels,)
        columns = numpy.array([numbers[label] for label in answers.labels], int)
        # Shape: (num_labels, num_classes)
        is_of_class = columns[:, None] == self._classes
        # Shape: (num_rows, num_classes)
        self._chances = answers.probabilities.astype(float) @ is_of_class
        if len(class_names) > 1:
            self._class_of_auc = {f"auc_{name}": number for number, name in enumerate(class_names)}
            areas = {
                metric: auc(self._golds == number, self._chances[:, number])
                for metric, number in self._class_of_auc.items()
            }
            self.values["auc"] = float(numpy.mean(list(areas.values())))
            self.values |= areas

        # Shape: (num_rows, num_labels)
        is_answer = columns == self._given[:, None]
        confidence = (answers.probabilities * is_answer).sum(axis=1, dtype=float)
        self._ece_terms = _ece_terms(self._golds == self._given, confidence)
        self.values["ece"] = float(self._ece_terms.mean())

    def by_row(self, metric: str) -> numpy.ndarray:
        """
        A term for each row: the metric's value plus that row's influence on it.

        The mean of the terms is the metric, and they vary as the terms of a true mean would. So
        intervals can treat every metric as they treat accuracy.
        """
        if metric == "ece":
            return self._ece_terms
        if metric == "macro_f1":
            influence = sum(map(self._influence_on_f1, self._classes)) / len(self._classes)
        elif metric == "auc":
            influence = sum(map(self._influence_on_auc, self._classes)) / len(self._classes)
        else:
            influence = self._influence_on_auc(self._class_of_auc[metric])
        return self.values[metric] + numpy.asarray(influence)

    def _f1_terms(self, number: int) -> tuple[numpy.ndarray, numpy.ndarray]:
        """What each row adds to the numerator and to the denominator of a class's F1."""
        is_gold = (self._golds == number).astype(float)
        is_given = (self._given == number).astype(float)
        return 2 * is_gold * is_given, is_gold + is_given

    def _f1(self, number: int) -> float:
        numerators, denominators = self._f1_terms(number)
        return numerators.sum() / denominators.sum()

    def _influence_on_f1(self, number: int) -> numpy.ndarray:
        numerators, denominators = self._f1_terms(number)
        expected = denominators * numerators.sum() / denominators.sum()
        return (numerators - expected) / denominators.mean()

    def _influence_on_auc(self, number: int) -> numpy.ndarray:
        """
        Each row's influence on a class's AUC, by DeLong's method.

        It goes by the share of the other side's rows against which the row is ranked rightly.
        """
        positive = self._golds == number
        chances = self._chances[:, number]
        influence = numpy.empty(len(chances))
        for side, sign in ((positive, 1), (~positive, -1)):
            share = _share_below(chances[side], chances[~side])
            influence[side] = sign * (share - share.mean()) / side.mean()
        return influence


def _number_classes(answers: Answers, golds: Sequence[str]) -> tuple[list[str], dict[str, int]]:
    """
    The sorted classes of the gold labels, and for every label the number of its class.

    A label that only the model has gets a number after those of the classes.
    """
    labels = {*answers.given, *answers.labels, *golds}
    is_two_way = NON_ENTAILMENT in labels
    class_of = {label: as_two_way(label) if is_two_way else label for label in labels}
    classes = sorted({class_of[gold] for gold in set(golds)})
    others = sorted(set(class_of.values()) - set(classes))
    numbers = {name: number for number, name in enumerate([*classes, *others])}
    return classes, {label: numbers[class_of[label]] for label in labels}


def _ece_terms(right: numpy.ndarray, confidence: numpy.ndarray) -> numpy.ndarray:
    """
    A term for each row, whose mean is the ECE.

    The ECE bins the rows by confidence, and adds up how far each bin's accuracy is from its
    confidence. So a row's term is its own gap, with the sign that makes its bin's sum positive.
    """
    bins = numpy.ceil(confidence * ECE_BINS).clip(1, ECE_BINS).astype(int)
    gaps = right.astype(float) - confidence
    sign_of_bin = numpy.sign(numpy.bincount(bins, gaps))
    return gaps * sign_of_bin[bins]


def auc(positive: numpy.ndarray, scores: numpy.ndarray) -> float:
    """The chance that a row which is `positive` has a higher score than one which is not."""
    return float(_share_below(scores[positive], scores[~positive]).mean())


def _share_below(scores: numpy.ndarray, others: numpy.ndarray) -> numpy.ndarray:
    """For each score, the share of the others that are lower. A tie counts as half."""
    others = numpy.sort(others)
    below = others.searchsorted(scores, "left") + others.searchsorted(scores, "right")
    return below / (2 * len(others))
