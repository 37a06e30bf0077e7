"""`allennlp-coverage calibrate` and `model.calibrate`, on models with a taste for one label."""

import json
import math
import shutil

import pandas
import pytest

import allennlp_coverage
from allennlp_coverage.archives.files import read_config
from allennlp_coverage.common.errors import InputError
from tests.helpers import DEMO, ROOT, allennlp, esim_config, evaluate, predict, train

ROWS, OTHERS = DEMO / "nli_test.tsv", DEMO / "nli_train.tsv"
STORED = ROOT / "tests" / "stored" / "release_3"


def taste(label, bias):
    return {"model.calibration": {"temperature": 4, "biases": {label: bias}}}


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    config = esim_config(vectors_dim=16)
    config["data_loader"]["batch_sampler"]["batch_size"] = 8
    config["trainer"]["validation_metric"] = "+auc"
    return train(config, tmp_path_factory.mktemp("calibrate"), epochs=8)


def test_the_command_writes_an_ordinary_archive(archive, tmp_path, capsys):
    new, skew = tmp_path / "new.tar.gz", json.dumps(taste("neutral", 9))
    before = evaluate(archive, OTHERS, tmp_path, "-o", skew)
    allennlp("calibrate", archive, ROWS, "--output-file", new, "-o", skew)
    assert "expect an accuracy of about" in capsys.readouterr().out
    after = evaluate(new, OTHERS, tmp_path)
    assert after["accuracy"] > before["accuracy"] + 0.2
    assert after["ece"] < before["ece"]

    fitted = read_config(str(new))["model"]["calibration"]
    old, now = (predict(each, ROWS, tmp_path, "--use-dataset-reader") for each in (archive, new))
    for plain, calibrated in zip(old, now, strict=True):
        odds = {
            label: chance ** (1 / fitted["temperature"]) * math.exp(fitted["biases"][label])
            for label, chance in plain["probabilities"].items()
        }
        expected = {label: each / sum(odds.values()) for label, each in odds.items()}
        assert calibrated["probabilities"] == pytest.approx(expected, abs=1e-4)
        assert calibrated["label"] == max(odds, key=odds.get)

    # The calibration was for other data.
    child = train(esim_config(init=str(new), vectors_dim=16), tmp_path / "child")
    assert "calibration" not in read_config(str(child))["model"]


def test_python_returns_a_new_model_and_two_way_rows_set_the_rule(archive, tmp_path):
    frame = pandas.read_csv(ROWS, sep="\t").replace(["neutral", "contradiction"], "not_entailment")
    model = allennlp_coverage.load(shutil.copy(archive, tmp_path), taste("neutral", 5))
    before = model.evaluate(frame)
    calibrated = model.calibrate(frame)
    assert model.evaluate(frame) == before
    (tmp_path / "model.tar.gz").unlink()
    calibrated.save(tmp_path / "new.tar.gz")
    loaded = allennlp_coverage.load(tmp_path / "new.tar.gz")
    assert loaded.evaluate(frame) == calibrated.evaluate(frame)
    assert (
        loaded.evaluate(frame)["accuracy"]
        > before["accuracy"]
        == calibrated.expectation.accuracy[0]
    )
    assert loaded.model.scorer.rule.two_way


def test_the_original_is_saved_without_the_calibration_of_its_copy(tmp_path):
    model = allennlp_coverage.load(STORED / "esim_labels.tar.gz", taste("no", 9))
    before = list(model.predict_many(ROWS))
    model.calibrate(ROWS)
    model.save(tmp_path / "original.tar.gz")
    assert list(allennlp_coverage.load(tmp_path / "original.tar.gz").predict_many(ROWS)) == before


def test_without_a_shift_no_answer_changes(archive, capsys):
    model = allennlp_coverage.load(archive)
    frame = pandas.read_csv(ROWS, sep="\t")
    frame["label"] = [each["label"] for each in model.predict_many(frame)]
    calibrated = model.calibrate(frame)
    assert "no answer changes" in capsys.readouterr().out
    old, new = ([row["label"] for row in m.predict_many(OTHERS)] for m in (model, calibrated))
    assert old == new


@pytest.mark.parametrize("name", ["mqan_nli", "esim_labels"])
def test_mqan_and_own_labels(name, tmp_path):
    label = "no" if name == "esim_labels" else "neutral"
    model = allennlp_coverage.load(STORED / f"{name}.tar.gz", taste(label, 9))
    model.calibrate(ROWS).save(tmp_path / "new.tar.gz")
    after = allennlp_coverage.load(tmp_path / "new.tar.gz").evaluate(ROWS)
    assert after["ece"] < model.evaluate(ROWS)["ece"] / 2


def test_what_is_refused_leaves_the_files_alone(archive, tmp_path, write):
    new, header = tmp_path / "new.tar.gz", "premise,hypothesis,label\n"
    new.write_text("earlier")
    for model, rows, output, cause in (
        (archive, write(header + "a,b,e\n" * 30, "one"), new, "two labels or more"),
        (archive, write(header + "a,b,e\na,c,n\n", "few"), new, "at least 10"),
        (archive, write("premise,hypothesis\na,b\n", "none"), new, "there are no labels"),
        (archive, write(header + "a,b,maybe\n", "odd"), new, "unknown label 'maybe'"),
        (archive, ROWS, archive, "would replace an input"),
        (STORED / "mqan_qa.tar.gz", DEMO / "qa_test.jsonl", new, "0 have none"),
    ):
        with pytest.raises(InputError, match=cause):
            allennlp("calibrate", model, rows, "--output-file", output)
    assert new.read_text() == "earlier"
    with pytest.raises(InputError, match="a bias for 'yes'"):
        allennlp_coverage.load(archive, taste("yes", 1))
