"""What calibration does for rows that it was not fitted on."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Optional

import numpy

from allennlp_coverage.calibration.adjustment import Calibration, asks_two_way
from allennlp_coverage.calibration.fitting import FOLDS, deal_folds, fit_calibration
from allennlp_coverage.common.display import visible_lines
from allennlp_coverage.metrics.answers import Answers, is_right
from allennlp_coverage.metrics.class_scores import ClassScores

FITTED_ROWS, DRAWS = 100, 10


class Expectation(NamedTuple):
    """Each pair is a score before and after, by cross-validation of the whole fit."""

    calibration: Calibration
    num_rows: int
    accuracy: tuple[float, float]
    # Half the 95% interval of the change in accuracy.
    margin: float
    ece: tuple[float, float]

    def __str__(self) -> str:
        (before, after), fitted = self.accuracy, self.calibration
        biases = ", ".join(f"{label} {bias:+.2f}" for label, bias in fitted.biases.items())
        found = f"The biases are {biases}."
        change = (
            f"an accuracy of about {after:.1%} in place of {before:.1%} (a change of "
            f"{100 * (after - before):+.1f} ± {100 * self.margin:.1f} points)"
        )
        if not biases:
            found = "The rows show no clear shift, so there are no biases and no answer changes."
            change = f"the same accuracy as before, about {before:.1%}"
        return visible_lines(
            f"Fitted on {self.num_rows:,} rows. The temperature is {fitted.temperature:.2f}. "
            f"{found}\nOn new rows like these, expect {change}. Cross-validation puts the "
            f"calibration error at {self.ece[1]:.1%} in place of {self.ece[0]:.1%}; few rows "
            "overstate both.\nDo not test the new model on these rows."
        )


def expectation(fitted: Calibration, answers: Answers, golds: Sequence[str]) -> Expectation:
    folds = deal_folds(len(golds))
    parts = [_on_other_rows(answers, golds, folds != fold) for fold in range(FOLDS)]
    joined = Answers(
        [answer for part in parts for answer in part.given],
        answers.labels,
        numpy.concatenate([numpy.asarray(part.probabilities) for part in parts]),
    )
    order = folds.argsort(kind="stable").argsort().tolist()
    after = answers if fitted == Calibration() else joined.take(order)
    old, new = (_right(each.given, golds) for each in (answers, after))
    margin = 1.96 * (new - old).std(ddof=1) / math.sqrt(len(golds))
    ece = [ClassScores(each, golds).values["ece"] for each in (answers, after)]
    accuracy = float(old.mean()), float(new.mean())
    return Expectation(fitted, len(golds), accuracy, float(margin), (ece[0], ece[1]))


def calibrated_accuracy(answers: Answers, golds: Sequence[str]) -> Optional[numpy.ndarray]:
    """
    The mean over draws of the accuracy outside the rows drawn for the fit, by row as in
    `ClassScores.by_row`. Every model gets the same draws. None if too few rows would be left.
    """
    if answers.probabilities is None or len(golds) < 2 * FITTED_ROWS:
        return None
    total, all_golds = numpy.zeros(len(golds)), numpy.array(golds, object)
    for draw in range(DRAWS):
        drawn = numpy.random.RandomState(draw).permutation(len(golds)) < FITTED_ROWS
        right = _right(_on_other_rows(answers, golds, drawn).given, all_golds[~drawn].tolist())
        total += right.mean()
        total[~drawn] += (right - right.mean()) * len(golds) / len(right)
    return total / DRAWS


def _on_other_rows(answers: Answers, golds: Sequence[str], drawn: numpy.ndarray) -> Answers:
    rows, others = (each.nonzero()[0].tolist() for each in (drawn, ~drawn))
    known = [golds[row] for row in rows]
    fitted = fit_calibration(answers.take(rows), known)
    return fitted.apply(answers.take(others), asks_two_way(answers.labels, known))


def _right(given: Sequence[str], golds: Sequence[str]) -> numpy.ndarray:
    return numpy.fromiter(map(is_right, given, golds), float, len(golds))
