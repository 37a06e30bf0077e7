import json
import math

import pytest

from allennlp_coverage.common.errors import InputError
from tests.helpers import DEMO, PAIRS, evaluate, predict

MIXED = "id,premise,hypothesis,label,genre\n" + "".join(
    f"r{n},{premise},{hypothesis},{label},{'ab'[n % 2]}\n"
    for n, (premise, hypothesis, label) in enumerate(
        [*PAIRS, ("No label", "here", "-"), ("Two way", "label", "non-entailment")]
    )
)


def test_the_demo_model_copes_with_unseen_words(nli_archive, tmp_path):
    metrics = evaluate(nli_archive, DEMO / "nli_test.tsv", tmp_path)
    assert metrics["count"] == 90
    assert metrics["accuracy"] > 0.9 > 0.5 > metrics["majority_accuracy"]


@pytest.mark.parametrize("batch_size", [1, 4])
def test_metrics_equal_a_recount_of_the_predictions(nli_archive, write, tmp_path, batch_size):
    path = write(MIXED)
    metrics = evaluate(nli_archive, path, tmp_path, "--batch-size", batch_size)
    predictions = predict(nli_archive, path, tmp_path, "--use-dataset-reader", "--batch-size", 32)
    assert [each["id"] for each in predictions] == [f"r{n}" for n in range(6)]

    right, losses = [], []
    for each in predictions[:4] + predictions[5:]:
        gold = each["gold_label"]
        allowed = ["neutral", "contradiction"] if gold == "non-entailment" else [gold]
        right.append(each["label"] in allowed)
        losses.append(-math.log(sum(each["probabilities"][label] for label in allowed)))
    assert metrics["count"] == 5
    assert metrics["accuracy"] == sum(right) / 5
    assert metrics["accuracy_genre_a"] == (right[0] + right[2]) / 2
    if "esim" in nli_archive.parent.name:  # MQAN's loss is over all words, not the labels.
        assert metrics["loss"] == pytest.approx(sum(losses) / 5, rel=1e-4)


def test_evaluate_can_write_its_predictions(nli_archive, write, tmp_path):
    evaluate(nli_archive, write(MIXED), tmp_path, "--predictions-output-file", tmp_path / "batches")
    batch = json.loads((tmp_path / "batches").read_text())
    assert len(batch["label"]) == len(batch["coverage"]) == len(batch["metadata"]) == 5


def test_json_input_with_any_known_names(nli_archive, write, tmp_path):
    lines = [
        {"pairID": 0, "sentence1": "A goat eats.", "sentence2": "A goat", "gold_label": "-"},
        {"Context": "Other words", "Hypothesis": "entirely", "label": "N"},
        {"uid": "x", "sentence_A": "A goat eats.", "sentence_B": "A goat"},
    ]
    path = write("\ufeff" + "\r\n".join(map(json.dumps, lines)))
    first, second, third = predict(nli_archive, path, tmp_path)
    assert list(first) == ["id", "label", "probabilities", "coverage"]
    assert list(first["probabilities"]) == ["entailment", "neutral", "contradiction"]
    assert first["label"] == max(first["probabilities"], key=first["probabilities"].get)
    assert (first.pop("id"), third.pop("id"), second["gold_label"]) == (0, "x", "neutral")
    assert first == third


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"a": "x", "b": "y"}', "expected the premise .premise, sentence1"),
        ('{"premise": "x", "hypothesis": " "}', "the hypothesis is empty"),
        ('{"premise": "x", "hypo', "one whole JSON object"),
        ("premise,hypothesis", "--use-dataset-reader"),
        (json.dumps({"premise": "x " * 3000, "hypothesis": "y"}), "max_tokens"),
    ],
    ids=["keys", "empty", "cut off", "table", "long"],
)
def test_predict_names_the_bad_line(archive, write, tmp_path, line, message):
    good = '{"premise": "x", "hypothesis": "y"}\n'
    with pytest.raises(InputError, match=f"line 2 .*{message}"):
        predict(archive, write(f"{good}{line}\n{good}"), tmp_path, "--batch-size", 8)


def test_evaluate_is_strict_where_training_skips(archive, write, tmp_path):
    with pytest.raises(InputError, match="line 3: the premise is empty"):
        evaluate(archive, write("premise,hypothesis,label\na,b,e\n,b,e\n"), tmp_path)


def test_an_unlabelled_file_is_predicted_and_never_scored(nli_archive, write, tmp_path):
    path = write("premise\thypothesis\na\tb\n")
    assert len(predict(nli_archive, path, tmp_path, "--use-dataset-reader")) == 1
    with pytest.raises(InputError, match="there are no labels"):
        evaluate(nli_archive, path, tmp_path)
