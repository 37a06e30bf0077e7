"""Fits the probability below which a model gives no answer to a question."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy

from allennlp_coverage.archives.calibrating import FEWEST_ROWS, FOLDS, deal_folds
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.predictions import Prediction
from allennlp_coverage.rows.questions import QaQuestion
from allennlp_coverage.scoring.metrics import score_answer


class Abstention(NamedTuple):
    threshold: float
    num_rows: int
    # Of the rows. This and `f1` are by cross-validation over passages.
    share: float
    f1: float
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
    """The `predictions` are those of a model that answers every question."""
    lacking = sum(row.is_unanswerable for row in rows)
    if len(rows) < FEWEST_ROWS or not 0 < lacking < len(rows):
        raise InputError(
            f"To learn when to give no answer, a model needs at least {FEWEST_ROWS} questions, "
            f"some with an answer and some without. Of these {len(rows):,}, {lacking:,} have none."
        )
    chances = numpy.array([each["best_span_probability"] for each in predictions])
    answering, abstaining = (
        numpy.array([score_answer(*each, may_abstain=True)["f1"] for each in pairs])
        for pairs in (
            zip((p["best_span_str"] for p in predictions), (r.golds for r in rows), strict=True),
            (("", row.golds) for row in rows),
        )
    )
    gains, passages = abstaining - answering, dict[str, int]()
    numbers = [passages.setdefault(row.passage, len(passages)) for row in rows]
    folds, silent = deal_folds(len(passages))[numbers], numpy.zeros(len(rows), bool)
    for own in (folds == fold for fold in range(FOLDS)):
        silent[own] = chances[own] < best_threshold(chances[~own], gains[~own])
    figures = (silent, answering + silent * gains, answering, abstaining)
    return Abstention(
        best_threshold(chances, gains), len(rows), *(float(f.mean()) for f in figures)
    )


def best_threshold(chances: numpy.ndarray, gains: numpy.ndarray) -> float:
    """The rows below it have the greatest sum of `gains`. It lies midway between two of them."""
    distinct, places = numpy.unique(chances, return_inverse=True)
    totals = numpy.bincount(places, gains, len(distinct)).cumsum()
    count = int(numpy.append(0, totals).round(9).argmax())
    if not count:
        return 0.0
    following = distinct[count] if count < len(distinct) else 1.0
    return max(float(distinct[count - 1] + following) / 2, math.nextafter(distinct[count - 1], 2))
