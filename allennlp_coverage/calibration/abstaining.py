"""Fits the probability below which a model gives no answer to a question."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy

from allennlp_coverage.calibration.fitting import FEWEST_ROWS, FOLDS, deal_folds
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.predictions import Prediction
from allennlp_coverage.rows.questions import QaQuestion
from allennlp_coverage.scoring.metrics import score_answer


class Abstention(NamedTuple):
    """A fitted threshold, and what to expect of it by cross-validation over passages."""

    threshold: float
    num_rows: int
    # The share of the questions that get no answer.
    share: float
    f1: float
    # For comparison: the F1 of answering every question, and of answering none.
    f1_answering: float
    f1_abstaining: float

    def __str__(self) -> str:
        return (
            f"Fitted on {self.num_rows:,} questions. The model gives no answer where its best one "
            f"has a probability below {self.threshold:.3g}.\nOn new questions like these, expect "
            f"no answer to {self.share:.0%} and an F1 of about {self.f1:.1%}. Answering all of "
            f"them gives {self.f1_answering:.1%}, and answering none {self.f1_abstaining:.1%}.\n"
            "Do not test the new model on these rows."
        )


def abstention_for(predictions: Sequence[Prediction], rows: Sequence[QaQuestion]) -> Abstention:
    """Fits the threshold to the `predictions` of a model that answers every question."""
    unanswerable = sum(row.is_unanswerable for row in rows)
    if len(rows) < FEWEST_ROWS or not 0 < unanswerable < len(rows):
        raise InputError(
            f"To learn when to give no answer, a model needs at least {FEWEST_ROWS} questions, "
            f"some with an answer and some without. Of these {len(rows):,}, {unanswerable:,} "
            "have none."
        )
    probabilities = numpy.array([each["best_span_probability"] for each in predictions])
    f1_answering = _f1_by_row([each["best_span_str"] for each in predictions], rows)
    f1_abstaining = _f1_by_row([""] * len(rows), rows)
    gains = f1_abstaining - f1_answering

    folds = _folds_by_passage(rows)
    abstains = numpy.zeros(len(rows), bool)
    for fold in range(FOLDS):
        held_out = folds == fold
        threshold = best_threshold(probabilities[~held_out], gains[~held_out])
        abstains[held_out] = probabilities[held_out] < threshold

    return Abstention(
        threshold=best_threshold(probabilities, gains),
        num_rows=len(rows),
        share=float(abstains.mean()),
        f1=float(numpy.where(abstains, f1_abstaining, f1_answering).mean()),
        f1_answering=float(f1_answering.mean()),
        f1_abstaining=float(f1_abstaining.mean()),
    )


def _f1_by_row(answers: Sequence[str], rows: Sequence[QaQuestion]) -> numpy.ndarray:
    pairs = zip(answers, rows, strict=True)
    scores = [score_answer(answer, row.golds, may_abstain=True) for answer, row in pairs]
    return numpy.array([score["f1"] for score in scores])


def _folds_by_passage(rows: Sequence[QaQuestion]) -> numpy.ndarray:
    """Each row's fold. The questions about one passage stay together."""
    passages = dict.fromkeys(row.passage for row in rows)
    fold_of = dict(zip(passages, deal_folds(len(passages)), strict=True))
    return numpy.array([fold_of[row.passage] for row in rows])


def best_threshold(probabilities: numpy.ndarray, gains: numpy.ndarray) -> float:
    """
    The probability below which it pays most to give no answer.

    It lies midway between two of the `probabilities`, or is 0 if no threshold gains anything.
    `gains` says for each row how much its score would rise without an answer.
    """
    distinct, places = numpy.unique(probabilities, return_inverse=True)
    totals = numpy.bincount(places, gains, len(distinct)).cumsum()
    # The first choice is to have no row below. After rounding, the lowest threshold wins a tie.
    num_below = int(numpy.append(0, totals).round(9).argmax())
    if num_below == 0:
        return 0.0
    highest_below = distinct[num_below - 1]
    lowest_above = distinct[num_below] if num_below < len(distinct) else 1.0
    midway = float(highest_below + lowest_above) / 2
    return max(midway, math.nextafter(highest_below, math.inf))
