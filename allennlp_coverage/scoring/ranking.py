"""How well a model orders the answers to each question."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Optional

import numpy

from allennlp_coverage.rows.labels import is_relevant
from allennlp_coverage.rows.pairs import Listed
from allennlp_coverage.scoring.pairs import Answers

RANKING_METRICS = ("map", "mrr", "p_at_1")


class Lists:
    """
    The rows of a set, gathered into a list of answers for each question.

    `rows` has only the lists with a right answer, since no order could help the others. `relevant`
    says for every row whether it is a right answer.

    It is made from each row's label in `golds`, and its question and answer in `places`.
    """

    def __init__(self, golds: Sequence[str], places: Sequence[Optional[Listed]]) -> None:
        self.relevant = numpy.array(list(map(is_relevant, golds)))
        self._places = places
        by_question: dict[str, list[int]] = {}
        for row, place in enumerate(places):
            if place is not None:
                by_question.setdefault(place.question, []).append(row)
        self.rows = [rows for rows in by_question.values() if self.relevant[rows].any()]
        self.counts = {
            "count_questions": len(self.rows),
            "count_questions_without_answer": len(by_question) - len(self.rows),
        }

    def scores(self, odds: Optional[numpy.ndarray]) -> dict[str, numpy.ndarray]:
        """Each metric for each question, with the rows in the order of their `odds`."""
        if odds is None or not self.rows:
            return {}
        lists = (self._distinct(rows, odds) for rows in self.rows)
        # Shape: (num_questions, num_metrics)
        table = numpy.array([_score(odds[rows], self.relevant[rows]) for rows in lists])
        return dict(zip(RANKING_METRICS, table.T, strict=True))

    def _distinct(self, rows: list[int], odds: numpy.ndarray) -> list[int]:
        """A list's rows, with only the best of any copies of an answer that share their label."""
        best_copies = {}
        for row in sorted(rows, key=lambda row: odds[row]):
            best_copies[self._places[row], self.relevant[row]] = row
        return list(best_copies.values())


def odds_of(answers: Answers) -> Optional[numpy.ndarray]:
    """
    Each row's log odds of being a right answer, or None if the model gives no such probability.

    Probabilities near 1 would be rounded to a tie, and log odds are not.
    """
    means_right = numpy.array(list(map(is_relevant, answers.labels)), bool)
    if answers.probabilities is None or not means_right.any():
        return None
    right = answers.probabilities[:, means_right].sum(axis=1, dtype=float)
    wrong = answers.probabilities[:, ~means_right].sum(axis=1, dtype=float)
    with numpy.errstate(divide="ignore"):
        return numpy.log(right) - numpy.log(wrong)


def _score(odds: numpy.ndarray, relevant: numpy.ndarray) -> tuple[float, float, float]:
    """
    One list's average precision, reciprocal rank and precision at 1.

    Each is the mean over all orders of the rows that tie (McSherry and Najork 2008).
    """
    rows_above = 0
    right_above = 0
    sum_of_precisions = 0.0
    # For each rank, the chance that the list's first right answer stands there.
    first_right: list[float] = []
    for size, num_right in _ties(odds, relevant):
        if num_right:
            for place in range(size):
                # If a right answer has this place in the tie, so many stand before it on average.
                right_before = right_above + place * (num_right - 1) / max(size - 1, 1)
                rank = rows_above + place + 1
                sum_of_precisions += num_right / size * (right_before + 1) / rank
        if not right_above:
            first_right += _first_right(size, num_right)
        rows_above += size
        right_above += num_right
    reciprocal_rank = sum(chance / rank for rank, chance in enumerate(first_right, start=1))
    return sum_of_precisions / right_above, reciprocal_rank, first_right[0]


def _ties(odds: numpy.ndarray, relevant: numpy.ndarray) -> Iterator[tuple[int, int]]:
    """For each group of rows with equal odds, the best first: its size, and how many are right."""
    best_first = sorted(zip(-odds, relevant, strict=True))
    for _, tied in groupby(best_first, key=itemgetter(0)):
        are_right = [bool(is_right) for _, is_right in tied]
        yield len(are_right), sum(are_right)


def _first_right(size: int, num_right: int) -> Iterator[float]:
    """For each place among rows that tie, the chance that it has their first right answer."""
    none_yet = 1.0
    for places_left in range(size, 0, -1):
        chance = none_yet * min(num_right / places_left, 1)
        yield chance
        none_yet -= chance
