from allennlp_coverage.scoring.metrics import NliMetrics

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


def test_the_six_figures_of_hans():
    metrics, expected = NliMetrics(), {}
    for wrong, heuristic in enumerate(("lexical_overlap", "subsequence", "constituent")):
        groups = [{"heuristic": heuristic}] * 4
        metrics([N] * wrong + [E] * (4 - wrong), [E] * 4, groups)
        metrics([E] * (wrong + 2) + [C] * (2 - wrong), [NOT_E] * 4, groups)
        expected[f"accuracy_heuristic_{heuristic}_{E}"] = 1 - wrong / 4
        expected[f"accuracy_heuristic_{heuristic}_{NOT_E}"] = (2 - wrong) / 4
    assert expected.items() < metrics.get_metric(reset=True).items()
