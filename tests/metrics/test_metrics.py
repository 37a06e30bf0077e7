from allennlp_coverage.metrics.nli import NliMetrics

E, N, C, NOT_E = "entailment", "neutral", "contradiction", "non-entailment"


def test_three_way_scores_by_hand():
    metrics = NliMetrics()
    metrics([E, N, C], [E, C, C], [{"genre": "a"}, {"genre": "a"}, {"genre": "b"}])
    metrics([E, E], [C, N], [{}, {"genre": "b"}])
    assert metrics.get_metric() == {"accuracy": 2 / 5, "count": 5}
    assert metrics.get_metric(reset=True) == {
        "accuracy": 2 / 5,
        "count": 5,
        "majority_accuracy": 3 / 5,
        "recall_entailment": 1,
        "recall_neutral": 0,
        "recall_contradiction": 1 / 3,
        "accuracy_genre_a": 1 / 2,
        "accuracy_genre_b": 1 / 2,
    }
    assert metrics.get_metric(reset=True) == {"count": 0}


def test_two_way_scores_by_hand():
    metrics = NliMetrics()
    metrics([N, C, E, N], [NOT_E, NOT_E, NOT_E, E], [{}] * 4)
    assert metrics.get_metric(reset=True) == {
        "accuracy": 2 / 4,
        "count": 4,
        "majority_accuracy": 3 / 4,
        "recall_entailment": 0,
        "recall_non-entailment": 2 / 3,
    }
