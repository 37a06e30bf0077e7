"""How well a model orders the answers to each question."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Optional

import numpy

from allennlp_coverage.rows.labels import is_relevant
from allennlp_coverage.rows.pairs import Listed
from allennlp_coverage.scoring.pairs import Answers

RANKING_METRICS = ("map", "mrr", "p_at_1")


class Lists:
    """
    The rows of each question that has a right answer. No order could help the others.

    Copies of an answer that have the same label count once, where the best of them stands.
    """

    def __init__(self, golds: Sequence[str], places: Sequence[Optional[Listed]]) -> None:
        self.relevant = numpy.array(list(map(is_relevant, golds)))
        self._places = places
        found: dict[str, list[int]] = {}
        for row, place in enumerate(places):
            if place is not None:
                found.setdefault(place.question, []).append(row)
        self.rows = [rows for rows in found.values() if self.relevant[rows].any()]
        self.counts = {
            "count_questions": len(self.rows),
            "count_questions_without_answer": len(found) - len(self.rows),
        }

    def scores(self, odds: Optional[numpy.ndarray]) -> dict[str, numpy.ndarray]:
        """Each metric for each question, with the rows in the order of their `odds`."""
        if odds is None or not self.rows:
            return {}
        lists = (self._distinct(rows, odds) for rows in self.rows)
        table = numpy.array([_score(odds[rows], self.relevant[rows]) for rows in lists])
        return dict(zip(RANKING_METRICS, table.T, strict=True))

    def _distinct(self, rows: list[int], odds: numpy.ndarray) -> list[int]:
        best_last = sorted(rows, key=odds.__getitem__)
        return list({(self._places[row], self.relevant[row]): row for row in best_last}.values())


def odds_of(answers: Answers) -> Optional[numpy.ndarray]:
    """Of being a right answer. Unlike a probability, their log is not rounded to a tie near 1."""
    wanted = numpy.array(list(map(is_relevant, answers.labels)), bool)
    if answers.probabilities is None or not wanted.any():
        return None
    right, wrong = (answers.probabilities[:, each].sum(1, float) for each in (wanted, ~wanted))
    with numpy.errstate(divide="ignore"):
        return numpy.log(right) - numpy.log(wrong)


def _score(odds: numpy.ndarray, relevant: numpy.ndarray) -> tuple[float, float, float]:
    """The mean over all orders of the rows that tie (McSherry and Najork 2008)."""
    above = found = 0
    precisions, chances = 0.0, list[float]()
    for _, tied in groupby(sorted(zip(-odds, relevant, strict=True)), key=lambda row: row[0]):
        flags = [int(flag) for _, flag in tied]
        size, right = len(flags), sum(flags)
        for place in range(size if right else 0):
            earlier = found + place * (right - 1) / max(size - 1, 1)
            precisions += right / size * (earlier + 1) / (above + place + 1)
        if not found:
            chances += _first_right(size, right)
        above, found = above + size, found + right
    reciprocal = sum(chance / rank for rank, chance in enumerate(chances, start=1))
    return precisions / found, reciprocal, chances[0]


def _first_right(size: int, right: int) -> Iterator[float]:
    """For each place among rows that tie, the chance that it has their first right answer."""
    none_yet = 1.0
    for left in range(size, 0, -1):
        yield (chance := none_yet * min(right / left, 1))
        none_yet -= chance
