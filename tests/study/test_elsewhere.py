"""Archives and predictions that a study did not make, and what its report says of them."""

import json
import shutil

import numpy
import pytest

import allennlp_coverage
from allennlp_coverage.rows.labels import LABELS
from tests.answers import answers_of, honest_logits
from tests.helpers import DEMO, ROOT, predict

STORED = ROOT / "tests" / "stored" / "release_3"


def only(bench, **variants):
    del bench.study["seeds"]
    bench.study["variants"] = [{"name": name, **each} for name, each in variants.items()]
    bench.study["baseline"] = next(iter(variants))


def test_an_archive_and_its_predictions_score_as_the_run_does(bench):
    del bench.study["variants"][1]
    assert bench.run() == 0
    archive = shutil.copy(bench.run_folder("plain") / "model.tar.gz", bench.folder)
    predict(archive, bench.path("test.tsv"), bench.folder, "--use-dataset-reader")
    bench.study["variants"] += [
        {"name": "loaded", "archive": archive},
        {"name": "given", "predictions": {"Test": bench.path("predictions.jsonl")}},
    ]

    assert (bench.run(), bench.jobs) == (0, [("loaded", ["Dev", "Test"])])

    expected = bench.variant("plain")["scores"]["Test"]
    for name in ("loaded", "given"):
        found = bench.variant(name)
        for metric, score in expected.items():
            assert found["scores"]["Test"][metric]["mean"] == pytest.approx(score["mean"], abs=1e-3)
        assert found["confusion"]["Test"] == bench.variant("plain")["confusion"]["Test"]
    assert set(bench.variant("given")["scores"]) == {"Test"}
    for report in ("report.md", "report.html", "table.tex"):
        assert "cover the test rows alone" in (bench.out / report).read_text("utf-8")
    assert (bench.run(), bench.jobs) == (0, [])

    shutil.copy(STORED / "esim.tar.gz", archive)
    assert (bench.run(), bench.jobs) == (0, [("loaded", ["Dev", "Test"])])


def test_an_archive_brings_its_labels_and_is_not_tested_on_its_data(bench, monkeypatch, capsys):
    monkeypatch.chdir(STORED)
    only(bench, own={"archive": "esim_labels.tar.gz"})
    bench.study["tests"][0]["path"] = "nli.tsv"
    assert bench.run() == 2
    assert "6 of its 6 examples are in the train_data_path of own" in capsys.readouterr().err
    bench.study["tests"][0]["path"] = "test.tsv"
    assert bench.run() == 0
    expected = allennlp_coverage.load("esim_labels.tar.gz").evaluate(bench.path("dev.tsv"))[
        "auc_yes"
    ]
    assert bench.variant("own")["scores"]["Dev"]["auc_yes"]["mean"] == pytest.approx(expected)


def test_a_moved_threshold_is_told_from_a_better_model(bench, write):
    logits, golds = honest_logits(600)
    words = "a b c d e".split()
    rows = (
        f"{' '.join(words[: n % 6])} x{n},{' '.join(words)},{gold}\n"
        for n, gold in enumerate(golds)
    )
    bench.study["tests"][0]["path"] = write("premise,hypothesis,label\n" + "".join(rows))
    hint = numpy.array([[gold == label for label in LABELS] for gold in golds])
    systems = {
        "timid": answers_of(logits)._replace(given=answers_of(logits + numpy.eye(3)[1] * 4).given),
        "moved": answers_of(logits),
        "better": answers_of(logits + hint),
    }

    def saved(name):
        given, labels, chances = systems[name]
        rows = (
            {"prediction": answer, "probabilities": dict(zip(labels, row, strict=True))}
            for answer, row in zip(given, chances.tolist(), strict=True)
        )
        return {"predictions": {"Test": write("\n".join(map(json.dumps, rows)), name)}}

    only(bench, **{name: saved(name) for name in systems})
    bench.study["metrics"] = ["accuracy", "calibrated_accuracy"]
    assert bench.run(charts=True) == 0

    for name in ("report.md", "report.html"):
        report = (bench.out / name).read_text("utf-8")
        assert report.count("comes with no clear gain in AUC") == 1
        assert "On Test, the gain of moved in accuracy" in report
        assert report.index("Gain in AUC") < report.rindex("Confusion matrices")
        assert "This uses labels of the test domain" in report
    moved, better = bench.variant("moved"), bench.variant("better")
    assert moved["differences"]["Test"]["auc"]["difference"] == 0
    assert better["differences"]["Test"]["auc"]["low"] > 0
    assert better["differences"]["Test"]["calibrated_accuracy"]["low"] > 0

    pairs = list(zip(golds, systems["moved"].given, strict=True))
    assert moved["confusion"]["Test"] == {
        g: {a: pairs.count((g, a)) for a in LABELS} for g in LABELS
    }
    assert [
        each["scores"]["accuracy"]["mean"] for each in moved["slices"]["Test"]["coverage"].values()
    ] == [numpy.mean([gold == answer for gold, answer in pairs[shared::6]]) for shared in range(6)]


def test_predictions_alone_find_a_tasks_own_labels(bench, write):
    header = "premise,hypothesis,label\n"
    bench.study["dev"]["path"] = write(header + "a,b,same\na,c,other\n" * 2, "dev")
    bench.study["tests"][0]["path"] = write(header + "d,b,same\ne,c,other\n", "test")
    only(bench, given={"predictions": {"Test": write("Same\nsame\n")}})
    assert bench.run() == 0
    assert bench.variant("given")["scores"]["Test"]["accuracy"]["mean"] == 0.5
    assert (
        "given has no AUC on Test: it gives no probabilities by label." in bench.results["warnings"]
    )


def test_questions(bench, tmp_path, monkeypatch):
    monkeypatch.chdir(STORED)
    archive, test = "bidaf.tar.gz", str(DEMO / "qa_test.jsonl")
    predict(archive, test, tmp_path, "--use-dataset-reader")
    only(
        bench, a={"archive": archive}, b={"predictions": {"Test": bench.path("predictions.jsonl")}}
    )
    bench.study |= {"task": "qa", "dev": {"name": "Dev", "path": str(DEMO / "qa_dev.jsonl")}}
    bench.study["tests"][0]["path"] = test
    assert bench.run() == 0
    assert bench.variant("a")["scores"]["Test"] == bench.variant("b")["scores"]["Test"]


@pytest.mark.parametrize(
    ("variant", "cause"),
    [
        ({"predictions": {"Tset": "x"}}, "A set of its `predictions` must be one of"),
        ({"predictions": {"Test": "nowhere.csv"}}, "nowhere.csv"),
        ({"predictions": {"Test": "x"}, "archive": "x"}, "either a `config` or a `grid`"),
        ({"archive": str(DEMO / "nli_dev.tsv")}, "is no model's archive"),
        ({"archive": str(STORED / "mqan_qa.tar.gz")}, "the study's `task` is 'nli'"),
    ],
)
def test_a_mistake_is_refused_before_anything_trains(variant, cause, bench, capsys):
    bench.study["variants"].append({"name": "other", **variant})
    assert (bench.run(), bench.out.exists()) == (2, False)
    assert cause in capsys.readouterr().err
