import math

import numpy
import pytest
from scipy.optimize import minimize

from allennlp_coverage.calibration import fitting
from allennlp_coverage.calibration.expectation import calibrated_accuracy, expectation
from allennlp_coverage.calibration.fitting import fit_calibration
from allennlp_coverage.calibration.probabilities import Calibration
from allennlp_coverage.rows.labels import LABELS
from allennlp_coverage.scoring.pairs import as_two_way, is_right
from tests.answers import answers_of, honest_logits

SHIFT = numpy.array([2.0, -2.0, 0.0])


def accuracy(answers, golds):
    return numpy.mean(list(map(is_right, answers.given, golds)))


@pytest.mark.parametrize("spell", [str, as_two_way])
def test_the_fit_is_that_of_a_plain_loop(spell, monkeypatch):
    logits, golds = honest_logits(60)
    answers, golds = answers_of(logits + SHIFT), list(map(spell, golds))
    monkeypatch.setattr(fitting, "_SPREADS", (0.0, 2.0))

    def loss(point):
        total = point[0] ** 2 / 2 + sum((bias / 2) ** 2 / 2 for bias in point[1:])
        for row, gold in zip(answers.probabilities, golds, strict=True):
            odds = {
                n: p ** math.exp(-point[0]) * math.exp(b)
                for n, p, b in zip(LABELS, row, point[1:], strict=True)
            }
            total -= math.log(
                sum(odds[n] for n in LABELS if is_right(n, gold)) / sum(odds.values())
            )
        return total

    found = fit_calibration(answers, golds)
    point = [math.log(found.temperature), *found.biases.values()]
    assert point == pytest.approx(minimize(loss, numpy.zeros(4)).x, abs=2e-3)


def test_many_rows_undo_a_known_distortion():
    logits, golds = honest_logits(5000)
    found = fit_calibration(answers_of(3 * (logits + SHIFT)), golds)
    assert found.temperature == pytest.approx(3, rel=0.1)
    assert [*found.biases.values()] == pytest.approx(-SHIFT, abs=0.2)


def test_a_hundred_rows_mend_a_shift_and_spare_a_model_without_one():
    logits, golds = honest_logits(3000)
    best = accuracy(answers_of(logits), golds)
    assert accuracy(answers_of(logits + SHIFT), golds) < best - 0.15
    assert calibrated_accuracy(answers_of(logits + SHIFT), golds).mean() > best - 0.02
    for overconfidence in (1, 4):
        assert calibrated_accuracy(answers_of(overconfidence * logits), golds).mean() > best - 0.005


def test_the_drawn_rows_are_not_scored():
    logits, golds = honest_logits(250)
    answers = answers_of(logits + SHIFT)
    expected = []
    for draw in range(10):
        drawn = numpy.random.RandomState(draw).permutation(250) < 100
        rows, others = (each.nonzero()[0] for each in (drawn, ~drawn))
        fitted = fit_calibration(answers.take(rows), [golds[n] for n in rows])
        expected.append(
            accuracy(fitted.apply(answers.take(others), False), [golds[n] for n in others])
        )
    assert calibrated_accuracy(answers, golds).mean() == pytest.approx(numpy.mean(expected))
    assert calibrated_accuracy(answers.take(range(199)), golds[:199]) is None


def test_what_is_expected_comes_true():
    logits, golds = honest_logits(6000)
    answers = answers_of(logits + SHIFT)
    order = sorted(range(400), key=golds.__getitem__)
    known, known_golds = answers.take(order), [golds[n] for n in order]
    fitted = fit_calibration(known, known_golds)
    expected = expectation(fitted, known, known_golds)
    rest = answers.take(range(400, 6000))
    gain = accuracy(fitted.apply(rest, False), golds[400:]) - accuracy(rest, golds[400:])
    assert abs(expected.accuracy[1] - expected.accuracy[0] - gain) < expected.margin < gain / 2
    assert expected.ece[1] < expected.ece[0] / 2


def test_two_calibrations_make_one():
    answers = answers_of(honest_logits(20)[0])
    first, second = Calibration(2, {"neutral": 1}), Calibration(0.7, {"entailment": -1})
    twice = second.apply(first.apply(answers, False), False)
    assert first.then(second).apply(answers, False).probabilities == pytest.approx(
        twice.probabilities
    )


def test_probabilities_of_zero_and_a_label_that_no_row_has():
    golds = ["entailment", "neutral"] * 20
    answers = answers_of(numpy.array([[0, -1e4, -1e4], [-1e4, -1e4, 0]] * 20))
    fitted = fit_calibration(answers, golds)
    assert fitted.apply(answers, False).given == golds
