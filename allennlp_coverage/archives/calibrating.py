"""Fits a calibration, and tells what it does for rows that it was not fitted on."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Optional, cast

import numpy
from more_itertools import chunked
from scipy.optimize import minimize

from allennlp_coverage.common.display import visible_lines
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.models.calibration import LEAST_PROBABILITY, Calibration, asks_two_way
from allennlp_coverage.scoring.pairs import Answers, ClassScores, is_right, likeliest, right_labels

FOLDS = 5
# The standard deviations that the biases' normal prior may have. The first leaves them at zero.
_SPREADS = (0.0, 0.25, 0.5, 1.0, 2.0, 4.0)
# By so many standard errors, biases must lower the held-out loss and raise the held-out accuracy.
_FOR_LOSS, _FOR_ACCURACY = 1.0, 0.5
# About what one row adds to the loss's curvature. It scales the search, not its result.
_CURVATURE = 0.2
_NUMBERS_AT_ONCE = 2**20


def fit_calibration(answers: Answers, golds: Sequence[str]) -> Calibration:
    """The same rows always give the same result. Rows of one label give no change."""
    if len(set(golds)) < 2:
        return Calibration()
    logs = numpy.log(cast(numpy.ndarray, answers.probabilities).clip(min=LEAST_PROBABILITY)).T
    right, folds = right_labels(answers.labels, golds).T, deal_folds(len(golds))

    # For each spread and row, by the fit that has not seen the row.
    losses, hits = numpy.zeros((2, len(_SPREADS), len(golds)))
    two_way = asks_two_way(answers.labels, golds)
    trials = [(index, fold) for index in range(len(_SPREADS)) for fold in range(FOLDS)]
    for group in chunked(trials, max(1, _NUMBERS_AT_ONCE // logs.size)):
        indices, left_out = numpy.array(group).T
        used = folds != left_out[:, None]
        _, chances = _fit(logs, right, used, numpy.array(_SPREADS)[indices])
        chosen = likeliest(chances.transpose(0, 2, 1), answers.labels, two_way)
        numpy.add.at(losses, indices, -numpy.log((chances * right).sum(axis=1)) * ~used)
        numpy.add.at(hits, indices, right[chosen, numpy.arange(len(golds))] & ~used)

    best = int(losses.mean(axis=1).argmin())
    is_clear = _is_above(losses[0] - losses[best], _FOR_LOSS) and _is_above(
        hits[best] - list(map(is_right, answers.given, golds)), _FOR_ACCURACY
    )
    spread = numpy.array([_SPREADS[best] if is_clear else 0.0])
    (found,), _ = _fit(logs, right, numpy.ones((1, len(golds)), bool), spread)
    biases = dict(zip(answers.labels, found[1:].tolist(), strict=True)) if is_clear else {}
    return Calibration(math.exp(-found[0]), biases)


def _is_above(gains: numpy.ndarray, standard_errors: float) -> bool:
    return bool(gains.mean() > standard_errors * gains.std(ddof=1) / math.sqrt(len(gains)))


def deal_folds(count: int) -> numpy.ndarray:
    """Each row's fold. A file may be sorted by its labels."""
    return numpy.random.RandomState(0).permutation(count) % FOLDS


def _fit(
    logs: numpy.ndarray, right: numpy.ndarray, used: numpy.ndarray, spreads: numpy.ndarray
) -> tuple[numpy.ndarray, numpy.ndarray]:
    """
    Solves several fits at once, each with its `used` rows and its prior's spread. The log of the
    temperature has a standard normal prior. `logs` and `right` have a column for each row.

    Returns for each fit minus that log followed by the biases, and every row's probabilities.
    """
    priors = numpy.column_stack([numpy.ones(len(spreads)), *[spreads] * len(logs)])
    damping = 1 / (1 + _CURVATURE * used.sum(axis=1, keepdims=True) * priors**2)
    steps = priors * numpy.sqrt(damping)

    def evaluate(found: numpy.ndarray) -> tuple[numpy.ndarray, numpy.ndarray]:
        # Shape: (num_fits, num_labels, num_rows)
        scaled = numpy.exp(found[:, :1, None].clip(max=20)) * logs
        logits = scaled + found[:, 1:, None]
        chances = numpy.exp((logits - logits.max(axis=1, keepdims=True)).clip(min=-600))
        chances /= chances.sum(axis=1, keepdims=True)
        pull = chances * (1 - right / (chances * right).sum(axis=1, keepdims=True)) * used[:, None]
        return chances, numpy.column_stack([(pull * scaled).sum(axis=(1, 2)), pull.sum(axis=2)])

    def objective(flat: numpy.ndarray) -> tuple[float, numpy.ndarray]:
        point = flat.reshape(steps.shape)
        chances, slopes = evaluate(point * steps)
        losses = -numpy.log((chances * right).sum(axis=1))
        total = (losses * used).sum() + (damping * point**2).sum() / 2
        return total, (slopes * steps + damping * point).ravel()

    best = minimize(objective, numpy.zeros(steps.size), jac=True, method="L-BFGS-B")
    found = best.x.reshape(steps.shape) * steps
    return found, evaluate(found)[0]


FITTED_ROWS, DRAWS = 100, 10
FEWEST_ROWS = 10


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


def calibration_for(answers: Answers, golds: Sequence[str], two_way: bool) -> Expectation:
    """For a model that gave these answers, by the `two_way` rule or not."""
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
