"""Fits a temperature and a bias for each label to a model's answers on labelled rows."""

import math
from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy
from more_itertools import chunked
from scipy.optimize import minimize

from allennlp_coverage.calibration.probabilities import LEAST_PROBABILITY, Calibration, asks_two_way
from allennlp_coverage.scoring.pairs import Answers, is_right, likeliest, right_labels

FOLDS = 5
FEWEST_ROWS = 10
# The standard deviations that the biases' normal prior may have. The first leaves them at zero.
_SPREADS = (0.0, 0.25, 0.5, 1.0, 2.0, 4.0)
# Biases are kept only if they improve both held-out scores by this many standard errors.
_CLEAR_GAIN_IN_LOSS, _CLEAR_GAIN_IN_ACCURACY = 1.0, 0.5
# About what one row adds to the loss's curvature. It scales the search, not its result.
_CURVATURE = 0.2
# The most probabilities that the fits of one search may hold together.
_NUMBERS_AT_ONCE = 2**20


def fit_calibration(answers: Answers, golds: Sequence[str]) -> Calibration:
    """
    Fits a temperature, and also biases if cross-validation shows that they clearly help.

    The same rows always give the same result. Rows of a single label give no change.

    `answers` are a model's, with probabilities, and `golds` are the right labels of the same rows.
    """
    if len(set(golds)) < 2:
        return Calibration()
    # Shape: (num_labels, num_rows)
    logs = numpy.log(cast(numpy.ndarray, answers.probabilities).clip(min=LEAST_PROBABILITY)).T
    right = right_labels(answers.labels, golds).T

    losses, hits = _cross_validate(logs, right, answers.labels, asks_two_way(answers.labels, golds))
    best = int(losses.mean(axis=1).argmin())
    losses_without_biases = losses[0]
    hits_before = list(map(is_right, answers.given, golds))
    lowers_loss = _is_clear(losses_without_biases - losses[best], _CLEAR_GAIN_IN_LOSS)
    raises_accuracy = _is_clear(hits[best] - hits_before, _CLEAR_GAIN_IN_ACCURACY)
    keeps_biases = lowers_loss and raises_accuracy

    spread = _SPREADS[best] if keeps_biases else 0.0
    every_row = numpy.ones((1, len(golds)), bool)
    (parameters,) = _fit(logs, right, every_row, numpy.array([spread])).parameters
    temperature = math.exp(-parameters[0])
    if not keeps_biases:
        return Calibration(temperature)
    return Calibration(temperature, dict(zip(answers.labels, parameters[1:].tolist(), strict=True)))


def deal_folds(count: int) -> numpy.ndarray:
    """Gives each of `count` rows a fold at random, since a file may be sorted by its labels."""
    return numpy.random.RandomState(0).permutation(count) % FOLDS


def _cross_validate(
    logs: numpy.ndarray, right: numpy.ndarray, labels: Sequence[str], two_way: bool
) -> tuple[numpy.ndarray, numpy.ndarray]:
    """
    Scores each row under each of `_SPREADS`, with the fit that has not seen the row.

    Returns the losses, and whether the answers are right. Both are (num_spreads, num_rows).
    """
    num_rows = logs.shape[1]
    folds = deal_folds(num_rows)
    losses, hits = numpy.zeros((2, len(_SPREADS), num_rows))
    trials = [(index, fold) for index in range(len(_SPREADS)) for fold in range(FOLDS)]
    for group in chunked(trials, max(1, _NUMBERS_AT_ONCE // logs.size)):
        spread_indices, held_out_folds = numpy.array(group).T
        # Shape: (num_fits, num_rows)
        held_out = folds == held_out_folds[:, None]
        fits = _fit(logs, right, ~held_out, numpy.array(_SPREADS)[spread_indices])
        chosen = likeliest(fits.probabilities.transpose(0, 2, 1), labels, two_way)
        row_losses = _losses(fits.probabilities, right)
        row_hits = right[chosen, numpy.arange(num_rows)]
        for fit, (index, rows) in enumerate(zip(spread_indices, held_out, strict=True)):
            losses[index, rows] = row_losses[fit, rows]
            hits[index, rows] = row_hits[fit, rows]
    return losses, hits


def _is_clear(gains: numpy.ndarray, standard_errors: float) -> bool:
    """Whether the mean gain is more than so many standard errors above zero."""
    return bool(gains.mean() > standard_errors * gains.std(ddof=1) / math.sqrt(len(gains)))


def _losses(probabilities: numpy.ndarray, right: numpy.ndarray) -> numpy.ndarray:
    """The loss of each fit on each row. A non-entailment row has two right labels."""
    return -numpy.log((probabilities * right).sum(axis=1))


class _Fits(NamedTuple):
    # The log of 1 / temperature, and then each label's bias.
    # Shape: (num_fits, 1 + num_labels)
    parameters: numpy.ndarray
    # Shape: (num_fits, num_labels, num_rows)
    probabilities: numpy.ndarray


def _fit(
    logs: numpy.ndarray, right: numpy.ndarray, used: numpy.ndarray, spreads: numpy.ndarray
) -> _Fits:
    """
    Solves several independent fits in one search, which is faster than a search for each.

    `logs` has the log probabilities and `right` marks the right labels, both (num_labels,
    num_rows). `used` marks the rows of each fit, and `spreads` has the standard deviation of each
    fit's prior on the biases. The log of the temperature has a standard normal prior.
    """
    num_fits, num_labels = len(spreads), len(logs)
    # Shape: (num_fits, 1 + num_labels)
    prior_spreads = numpy.column_stack([numpy.ones(num_fits), *[spreads] * num_labels])
    # The search moves a point, and `parameters = point * units`. In these units the loss curves
    # about equally in every direction, and a spread of 0 holds its bias at 0.
    prior_weights = 1 / (1 + _CURVATURE * used.sum(axis=1, keepdims=True) * prior_spreads**2)
    units = prior_spreads * numpy.sqrt(prior_weights)

    def loss_and_gradient(flat_point: numpy.ndarray) -> tuple[float, numpy.ndarray]:
        point = flat_point.reshape(units.shape)
        scaled_logs, probabilities = _calibrate(logs, point * units)
        prior_loss = (prior_weights * point**2).sum() / 2
        loss = (_losses(probabilities, right) * used).sum() + prior_loss

        right_probability = (probabilities * right).sum(axis=1, keepdims=True)
        logit_slopes = probabilities * (1 - right / right_probability) * used[:, None]
        temperature_slopes = (logit_slopes * scaled_logs).sum(axis=(1, 2))
        slopes = numpy.column_stack([temperature_slopes, logit_slopes.sum(axis=2)])
        return loss, (slopes * units + prior_weights * point).ravel()

    best = minimize(loss_and_gradient, numpy.zeros(units.size), jac=True, method="L-BFGS-B")
    parameters = best.x.reshape(units.shape) * units
    _, probabilities = _calibrate(logs, parameters)
    return _Fits(parameters, probabilities)


def _calibrate(
    logs: numpy.ndarray, parameters: numpy.ndarray
) -> tuple[numpy.ndarray, numpy.ndarray]:
    """
    For each fit, the `logs` divided by its temperature, and its calibrated probabilities.

    Clipping keeps both finite.
    """
    inverse_temperatures = numpy.exp(parameters[:, :1, None].clip(max=20))
    biases = parameters[:, 1:, None]
    # Shape: (num_fits, num_labels, num_rows)
    scaled_logs = inverse_temperatures * logs
    logits = scaled_logs + biases
    odds = numpy.exp((logits - logits.max(axis=1, keepdims=True)).clip(min=-600))
    return scaled_logs, odds / odds.sum(axis=1, keepdims=True)
