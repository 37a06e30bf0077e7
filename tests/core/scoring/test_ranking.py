from itertools import permutations
from statistics import fmean

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from allennlp_coverage.rows.pairs import Listed
from allennlp_coverage.scoring.metrics import NliMetrics

ROWS = st.tuples(
    st.sampled_from("ab"), st.sampled_from([0.0, 0.2, 0.7, 1.0]), st.sampled_from("01")
)


def measured(rows, labels=("0", "1")):
    """Each row is a question, the chance of being its answer, and a gold label."""
    metrics = NliMetrics(labels)
    for number, (question, chance, gold) in enumerate(rows):
        place = Listed(question, f"answer {number}")
        metrics([labels[0]], [gold], [{}], numpy.array([[1 - chance, chance]]), [place])
    return metrics.get_metric(reset=True)


def in_every_order(rows):
    scores = []
    for order in permutations(rows):
        golds = [gold for _, _, gold in sorted(order, key=lambda row: -row[1])]
        ranks = [rank for rank, gold in enumerate(golds, start=1) if gold == "1"]
        precision = fmean(found / rank for found, rank in enumerate(ranks, start=1))
        scores.append((precision, 1 / ranks[0], ranks[0] == 1))
    return numpy.mean(scores, axis=0)


@given(st.lists(ROWS, max_size=5))
def test_ties_count_as_in_every_order(rows):
    rows = [*rows, ("a", 0.2, "1"), ("c", 0.5, "0")]
    lists = [[row for row in rows if row[0] == question] for question in "ab"]
    answered = [each for each in lists if any(gold == "1" for _, _, gold in each)]
    expected = numpy.mean(list(map(in_every_order, answered)), axis=0)
    found = measured(rows)
    assert [found[name] for name in ("map", "mrr", "p_at_1")] == pytest.approx(expected)
    assert found["count_questions"] == len(answered)
    assert found["count_questions_without_answer"] == len({row[0] for row in rows}) - len(answered)
    assert measured(rows[::-1]) == pytest.approx(found)


def test_without_any_right_answer_there_are_counts_alone():
    found = measured([("a", 0.1, "0"), ("a", 0.2, "0")])
    assert (found["count_questions"], found["count_questions_without_answer"]) == (0, 1)
    assert "map" not in found


def test_probabilities_that_round_to_one_keep_their_order():
    metrics = NliMetrics(["0", "1"])
    places = [Listed("q", "a"), Listed("q", "b")]
    metrics("11", "01", [{}, {}], numpy.array([[1e-20, 1], [1e-30, 1]]), places)
    assert metrics.get_metric(reset=True)["map"] == 1
