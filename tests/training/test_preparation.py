"""The classes and the length of a training follow from its data."""

import json
import os
import threading

import pytest

from allennlp_coverage import load
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.training.from_python import call_function
from allennlp_coverage.training.preparation import prepared
from tests.helpers import DEMO, esim_config, evaluate, mqan_nli_config, predict, train
from tests.study.bench import Bench
from tests.training.steps import in_one_epoch


@pytest.fixture
def rows(write):
    def rows(labels, name="rows.csv"):
        lines = (f"a {number},b {label},{label}\n" for number, label in enumerate(labels))
        return write("premise,hypothesis,label\n" + "".join(lines), name)

    return rows


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["SUPPORTS", "REFUTES", "supports", "", "-1"], ["REFUTES", "SUPPORTS"]),
        (["NOT ENOUGH INFO", "not_enough_info", "yes"], ["NOT ENOUGH INFO", "yes"]),
        (["positive", "neutral", "negative"], ["negative", "neutral", "positive"]),
        (["y", "n"], ["n", "y"]),
        (["C", "C-", "E", "A"], ["A", "C", "C-", "E"]),
        (["0", "1", "2.0", "3", "4"], ["0", "1", "2", "3", "4"]),
        (["10", "2", "-1", "-2"], ["-2", "-1", "2", "10"]),
        (["entailment", "not_entailment"], ["entailment", "non-entailment"]),
        (["entailment", "not_entailment", "neutral"], None),
        (["0", "1"], ["0", "1"]),
        (["2", "1"], ["1", "2"]),
        (["0", "1", "2", "-1"], None),
        (["entailment"], None),
    ],
)
def test_the_classes_are_those_of_the_file(labels, classes, rows):
    config = prepared(esim_config(train=rows(labels)))
    assert config["validation_dataset_reader"].get("labels") == classes
    assert config["model"]["output_logit"]["hidden_dims"] == len(classes or "enc")


@pytest.mark.parametrize(
    "labels",
    [
        ["entailment", "neutral", "contradiction", "maybe"],
        ["entailment", "neutral", "contradictory"],
        ["entailment", "entailmnet"],
        ["e", "n", "c", "x"],
        ["0", "1", "2", "7"],
        ["0", "1", "2"] * 50 + ["3"],
        ["Class"] + ["0", "1"] * 5,
        ["yes"],
        ["yes", "no", "NA"] * 5,
        [f"x{number}" for number in range(300)],
    ],
)
def test_a_stray_label_is_an_error(labels, rows):
    with pytest.raises(InputError, match=r"line \d+: (unknown label|the label)"):
        prepared(call_function("esim", {"train": rows(labels)}))


def test_a_class_of_one_row_is_refused(rows):
    with pytest.raises(InputError, match="line 20: the label 'yse' may be a slip"):
        prepared(esim_config(train=rows(["yes", "no"] * 9 + ["yse"])))


def test_an_archive_keeps_its_labels_and_refuses_others(rows, tmp_path):
    path = rows(["None", "Some"] * 8)
    archive = train(in_one_epoch(esim_config(train=path, dev=path, vectors_dim=8), 25), tmp_path)

    assert evaluate(archive, path, tmp_path)["recall_None"] == 1
    numbers = rows("01", "numbers.csv")
    with pytest.raises(InputError, match=r"are \['0', '1'\].*are \['None', 'Some'\].*label_map"):
        evaluate(archive, numbers, tmp_path)
    mapped = '{"validation_dataset_reader.label_map": {"0": "None", "1": "Some"}}'
    assert evaluate(archive, numbers, tmp_path, "-o", mapped)["count"] == 2
    answers = predict(archive, numbers, tmp_path, "--use-dataset-reader")
    assert [list(each["probabilities"]) for each in answers] == [["None", "Some"]] * 2


def test_two_way_data_gets_two_classes_and_still_scores_three(rows, tmp_path):
    path = rows(["entailment", "not_entailment"] * 8)
    model = load(train(esim_config(train=path, dev=path, vectors_dim=8), tmp_path))
    answers = list(model.predict_many(DEMO / "nli_test.tsv"))
    assert list(answers[0]["probabilities"]) == ["entailment", "non-entailment"]
    right = [each["label"] == each["gold_label"] for each in answers]
    assert model.evaluate(DEMO / "nli_test.tsv")["accuracy"] == pytest.approx(sum(right) / 90)


def test_what_needs_inference_says_so(rows):
    path = rows(["yes", "no"])
    with pytest.raises(InputError, match="Use ESIM"):
        prepared(mqan_nli_config(train=path))
    with pytest.raises(InputError, match="order_pairs makes pairs for inference"):
        prepared(call_function("esim", {"train": path, "coverage": "robust"}))


@pytest.mark.parametrize("labels", [("yes", "no"), ("entailment", "not_entailment")])
def test_a_study_of_other_labels(labels, rows, tmp_path):
    bench, path = Bench(tmp_path), rows(labels * 8)
    bench.study["variants"][1]["config"] = in_one_epoch(bench.model(train=path, dev=path), 25)
    if "yes" in labels:
        bench.study["variants"][0]["config"] = bench.model(train=path, dev=path)
        bench.study["tests"] = []
    bench.study["dev"]["path"] = path

    assert bench.run() == 0

    assert bench.variant("covered")["scores"]["Dev"]["accuracy"]["mean"] == 1
    is_announced = "In Test, neutral and contradiction count as one" in str(
        bench.results["warnings"]
    )
    assert is_announced == ("yes" not in labels)


@pytest.mark.parametrize(
    ("count", "epochs", "batches"), [(5, 10, 20), (300, 10, 20), (2000, 7, None), (7000, 2, None)]
)
def test_few_rows_get_enough_steps(count, epochs, batches, rows):
    config = prepared(call_function("esim", {"train": rows("encec" * (count // 5))}))
    assert config["trainer"]["num_epochs"] == epochs
    assert config["data_loader"].get("batches_per_epoch") == batches
    assert prepared(config) == config


def test_a_configs_own_epochs_are_kept():
    config = call_function("esim", {"train": DEMO / "nli_dev.tsv"})
    config["trainer"]["num_epochs"] = 2
    assert prepared(config)["trainer"]["num_epochs"] == 2
    assert prepared(config)["data_loader"] == config["data_loader"]


def test_a_pipe_is_left_for_the_training(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert (
        prepared(call_function("esim", {"train": tmp_path / "pipe"}))["trainer"]["num_epochs"] == 2
    )


@pytest.mark.parametrize("piped", ["train", "dev"])
def test_a_test_set_leaves_out_the_rows_of_a_pipe(piped, write, tmp_path):
    def text(numbers):
        return "premise,hypothesis,label\n" + "".join(f"a {n},b,{'enc'[n % 3]}\n" for n in numbers)

    texts = {"train": text(range(9)), "dev": text(range(9, 15))}
    paths = {name: write(texts[name], name) for name in texts} | {piped: str(tmp_path / "pipe")}
    os.mkfifo(paths[piped])
    threading.Thread(
        target=(tmp_path / "pipe").write_text, args=[texts[piped]], daemon=True
    ).start()
    config = esim_config(vectors_dim=8, **paths)
    config |= {"test_data_path": write(text([0, 9, *range(20, 26)])), "evaluate_on_test": True}

    metrics = json.loads(train(config, tmp_path).with_name("metrics.json").read_text())

    assert (metrics["test_count"], metrics["test_left_out_shared"]) == (6, 2)
