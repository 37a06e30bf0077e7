"""Estimates what a calibration does for rows that it was not fitted on."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Optional

import numpy

from allennlp_coverage.calibration.fitting import FEWEST_ROWS, FOLDS, deal_folds, fit_calibration
from allennlp_coverage.calibration.probabilities import Calibration, asks_two_way
from allennlp_coverage.common.display import visible_lines
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.scoring.pairs import Answers, ClassScores, is_right

# A study calibrates on this many rows of a test set, and draws them this many times.
FITTED_ROWS, DRAWS = 100, 10


class Expectation(NamedTuple):
    """A fitted calibration, with the scores before and after it by cross-validation."""

    calibration: Calibration
    num_rows: int
    # Before and after.
    accuracy: tuple[float, float]
    # Half the 95% interval of the change in accuracy.
    margin: float
    # The expected calibration error, before and after.
    ece: tuple[float, float]

    def __str__(self) -> str:
        calibration = self.calibration
        before, after = self.accuracy
        ece_before, ece_after = self.ece
        if calibration.biases:
            listed = ", ".join(f"{label} {bias:+.2f}" for label, bias in calibration.biases.items())
            biases = f"The biases are {listed}."
            accuracy = (
                f"an accuracy of about {after:.1%} in place of {before:.1%} (a change of "
                f"{100 * (after - before):+.1f} ± {100 * self.margin:.1f} points)"
            )
        else:
            biases = "The rows show no clear shift, so there are no biases and no answer changes."
            accuracy = f"the same accuracy as before, about {before:.1%}"
        return visible_lines(
            f"Fitted on {self.num_rows:,} rows. The temperature is {calibration.temperature:.2f}. "
            f"{biases}\nOn new rows like these, expect {accuracy}. Cross-validation puts the "
            f"calibration error at {ece_after:.1%} in place of {ece_before:.1%}; few rows "
            "overstate both.\nDo not test the new model on these rows."
        )


def calibration_for(answers: Answers, golds: Sequence[str], two_way: bool) -> Expectation:
    """Fits a calibration to a model's answers. `two_way` says that it chose them by that rule."""
    if len(golds) < FEWEST_ROWS or len(set(golds)) < 2:
        raise InputError(
            f"Calibration needs at least {FEWEST_ROWS} labelled rows with two labels or more "
            f"among them, but found {dict(Counter(golds))}. About 100 rows, drawn at random from "
            "your data, serve well."
        )
    fitted = fit_calibration(answers, golds)
    if two_way and not fitted.biases:  # Under that rule a temperature would change answers.
        fitted = Calibration()
    return expectation(fitted, answers, golds)


def expectation(fitted: Calibration, answers: Answers, golds: Sequence[str]) -> Expectation:
    """
    Scores the answers as they are, and as they are after a cross-validated calibration.

    `fitted` is the calibration that was fitted to all the `answers`, and `golds` are their right
    labels.
    """
    changes_nothing = fitted == Calibration()
    calibrated = answers if changes_nothing else _cross_validated(answers, golds)
    hits_before, hits_after = _hits(answers.given, golds), _hits(calibrated.given, golds)
    margin = 1.96 * (hits_after - hits_before).std(ddof=1) / math.sqrt(len(golds))
    ece_before = ClassScores(answers, golds).values["ece"]
    ece_after = ClassScores(calibrated, golds).values["ece"]
    return Expectation(
        calibration=fitted,
        num_rows=len(golds),
        accuracy=(float(hits_before.mean()), float(hits_after.mean())),
        margin=float(margin),
        ece=(ece_before, ece_after),
    )


def calibrated_accuracy(answers: Answers, golds: Sequence[str]) -> Optional[numpy.ndarray]:
    """
    The accuracy after calibrating on some of the rows, as a score for each row.

    Each draw fits on `FITTED_ROWS` rows and scores the others. Every model gets the same draws.
    As in `ClassScores.by_row`, the mean of the scores is the accuracy, and their spread gives its
    interval. The result is `None` without probabilities, or if too few rows would be left.

    `answers` are a model's, and `golds` are the right labels of the same rows.
    """
    if answers.probabilities is None or len(golds) < 2 * FITTED_ROWS:
        return None
    totals, all_golds = numpy.zeros(len(golds)), numpy.array(golds, object)
    for draw in range(DRAWS):
        drawn = numpy.random.RandomState(draw).permutation(len(golds)) < FITTED_ROWS
        hits = _hits(_on_other_rows(answers, golds, drawn).given, all_golds[~drawn].tolist())
        # Every row gets the draw's accuracy, and a scored row also gets its own pull on that.
        totals += hits.mean()
        totals[~drawn] += (hits - hits.mean()) * len(golds) / len(hits)
    return totals / DRAWS


def _cross_validated(answers: Answers, golds: Sequence[str]) -> Answers:
    """Each row's answer under a calibration that was fitted on the other folds."""
    folds = deal_folds(len(golds))
    parts = [_on_other_rows(answers, golds, folds != fold) for fold in range(FOLDS)]
    by_fold = Answers(
        [answer for part in parts for answer in part.given],
        answers.labels,
        numpy.concatenate([numpy.asarray(part.probabilities) for part in parts]),
    )
    # `by_fold` has the rows in this order. Sorting the order gives each row's place in it.
    row_order = folds.argsort(kind="stable")
    return by_fold.take(row_order.argsort().tolist())


def _on_other_rows(answers: Answers, golds: Sequence[str], is_fitted: numpy.ndarray) -> Answers:
    """Fits on the rows that `is_fitted` marks, and returns the calibrated answers to the rest."""
    fitted_rows = numpy.flatnonzero(is_fitted).tolist()
    other_rows = numpy.flatnonzero(~is_fitted).tolist()
    fitted_golds = [golds[row] for row in fitted_rows]
    calibration = fit_calibration(answers.take(fitted_rows), fitted_golds)
    return calibration.apply(answers.take(other_rows), asks_two_way(answers.labels, fitted_golds))


def _hits(labels: Sequence[str], golds: Sequence[str]) -> numpy.ndarray:
    """1 for each right answer, and 0 for each wrong one."""
    return numpy.fromiter(map(is_right, labels, golds), float, len(golds))
