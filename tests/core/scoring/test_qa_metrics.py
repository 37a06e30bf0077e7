import pytest
from hypothesis import given
from hypothesis import strategies as st

from allennlp_coverage.scoring.metrics import QaMetrics
from tests.squad_oracle import score, second_score

answers = st.lists(st.sampled_from("The a cat Cat cat. dog's dogs , an-other 1,000".split()))
answers = answers.map(" ".join)


@given(
    st.lists(st.tuples(answers, st.lists(answers.filter(bool), min_size=1, max_size=3)), min_size=1)
)
def test_scores_follow_squads_definition(rows):
    metrics = QaMetrics()
    for answer, golds in rows:
        metrics([answer], [golds])
    assert metrics.get_metric(reset=True) == pytest.approx(score(rows))
    assert metrics.get_metric() == {"count": 0}


@given(st.lists(st.tuples(answers, st.lists(answers.filter(bool), max_size=3)), min_size=1))
def test_with_an_unanswerable_question_they_follow_the_second_version(rows):
    rows, metrics = [*rows, ("cat", []), ("cat", ["cat"])], QaMetrics()
    for answer, golds in rows:
        metrics([answer], [golds or [""]])
    whole, answerable = second_score(rows), second_score([row for row in rows if row[1]])
    expected = whole | {f"{name}_answerable": value for name, value in answerable.items()}
    expected["em_unanswerable"] = second_score([row for row in rows if not row[1]])["em"]
    expected["abstained"] = sum(not answer for answer, _ in rows) / len(rows)
    assert metrics.get_metric(reset=True) == pytest.approx(expected)


def test_em_and_f1_each_take_their_best_answer():
    metrics = QaMetrics()
    metrics(["big red dog", "x", "anything"], [["dog", "a red dog!"], ["y", "X."], []])
    assert metrics.get_metric() == pytest.approx({"em": 0.5, "f1": (0.8 + 1) / 2, "count": 2})


@pytest.mark.parametrize(
    ("answer", "gold", "raw_em"),
    [("the broncos", "The Broncos", 0), ("The Broncos", "The Broncos", 0), ("Gold", "gold", 1)],
)
def test_raw_em_leaves_the_gold_answer_unchanged(answer, gold, raw_em):
    metrics = QaMetrics(raw_em=True)
    metrics([answer], [[gold]])
    assert metrics.get_metric() == {"raw_em": raw_em, "em": 1, "f1": 1, "count": 1}
