import json
import logging
import sys
from pathlib import Path

import datasets
import nbclient
import nbformat
import numpy
import pandas
import pytest

import allennlp_coverage
from allennlp_coverage.common.errors import InputError
from tests.helpers import DEMO, allennlp, evaluate, weights_of

FRAME = pandas.read_csv(DEMO / "nli_test.tsv", sep="\t")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def train(data=FRAME, **arguments):
    quick = {"vectors_dim": 8, "folder": "run", "overrides": {"trainer.num_epochs": 1}}
    return allennlp_coverage.train(train=data, **quick | arguments)


def test_every_kind_of_data_gives_the_same_model_and_scores(tmp_path):
    dataset = datasets.Dataset.from_pandas(FRAME).class_encode_column("label")
    kinds = [DEMO / "nli_test.tsv", FRAME, dataset.with_format("numpy"), FRAME.to_dict("records")]
    models = [train(data, folder=f"run{number}") for number, data in enumerate(kinds)]
    expected = evaluate("run0/model.tar.gz", kinds[0], tmp_path)
    answers = list(models[0].predict_many(kinds[0]))

    for model, data in zip(models, kinds, strict=True):
        assert list(model.predict_many(data)) == answers
        assert model.evaluate(data) == pytest.approx(expected)


def test_it_shows_one_bar_and_leaves_the_logging_alone(capfd):
    root = logging.getLogger()
    before = list(root.handlers), root.level, sys.excepthook

    train(dev=FRAME, overrides={"trainer.num_epochs": 2})

    out, err = capfd.readouterr()
    bar, *warnings = err.strip().split("\n")
    assert out == ""
    assert "4/4" in bar
    assert all(line.startswith("warning: ") for line in warnings)
    assert "development rows are in the training data" in warnings[0]
    assert (list(root.handlers), root.level, sys.excepthook) == before
    assert "Epoch 1/1" in Path("run/out.log").read_text()


def test_the_folder_recovers_from_anywhere_and_survives_mistakes(tmp_path, monkeypatch):
    train()
    kept, weights = set(Path("run/given_data").iterdir()), weights_of("run/model.tar.gz")
    with pytest.raises(InputError, match="already exists"):
        train(FRAME[:9])
    with pytest.raises(InputError, match="unknown label"):
        train(FRAME.replace("neutral", "maybe"), force=True)
    assert set(Path("run/given_data").iterdir()) == kept

    Path("run/model.tar.gz").unlink()
    monkeypatch.chdir("run")
    allennlp("train", "config.json", "-s", ".", "--recover")
    assert all(weights_of("model.tar.gz")[name].equal(weights[name]) for name in weights)
    monkeypatch.chdir(tmp_path)
    train(FRAME[:9], force=True)
    now = set(Path("run/given_data").iterdir())
    assert len(now) == 1
    assert now != kept


def test_a_frame_as_people_have_them(capsys):
    frame = pandas.DataFrame({0: [1, 0, None], 1: list("abc"), 2: list("def"), 3: [b"x"] * 3})
    frame = frame.astype({0: "Int64"})
    columns = {"label": numpy.int64(0), "premise": 1, "hypothesis": 2}
    model = train(frame, labels=("different", "same"), reader={"columns": columns}, folder=None)

    reader = {"columns": columns | {"label": 0}, "numeric_labels": ["different", "same"]}
    assert model.name == "runs/esim-1/model.tar.gz"
    assert [each.get("gold_label") for each in model.predict_many(frame, reader=reader)] == [
        "same",
        "different",
        None,
    ]
    assert model.evaluate(frame)["count"] == 2
    assert "1 without a label" in capsys.readouterr().err
    with pytest.raises(InputError, match=r"^row 1: expected text as the premise"):
        model.evaluate(frame[[0, 3, 2]].set_axis([0, 1, 2], axis=1), reader)


def test_questions():
    rows = list(map(json.loads, (DEMO / "qa_test.jsonl").read_text().splitlines()))
    model = train(datasets.Dataset.from_list(rows), model="bidaf")
    list(model.predict_many(rows))
    assert model.evaluate(pandas.DataFrame(rows))["count"] == len(rows)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": "bert"}, "must be one of esim"),
        ({"coverge": "none"}, "no parameter coverge"),
        ({"coverage": "best"}, "coverage must be one of"),
        ({"data": {"premise": ["a"]}}, "a list of dicts"),
        ({"data": FRAME[["premise", "premise"]]}, "two columns"),
        ({"data": []}, "empty"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        train(**arguments)


def test_the_example_notebook():
    allennlp("init", ".", include=False)
    book = nbformat.read("training_config/demo/example.ipynb", 4)
    book.cells.append(nbformat.v4.new_code_cell('scores["accuracy"] - scores["majority_accuracy"]'))
    place = {"metadata": {"path": "training_config/demo"}}

    nbclient.NotebookClient(book, resources=place).execute()

    training, explanation, gain = (book.cells[index].outputs for index in (3, -2, -1))
    printed = "".join(each.get("text", "") for each in training)
    assert "200/200" in printed
    assert printed.partition("Reading")[2].count("\n") == 1
    assert "INFO" not in printed
    assert "recall_unsupported" in training[-1].data["text/plain"]
    assert "Similarity matrix" in explanation[0].data["text/html"]
    assert float(gain[0].data["text/plain"]) > 0.15
