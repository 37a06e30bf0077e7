"""`check` with models of torch's, a checker that `allennlp train` fits, and checkers in a study."""

import json
from pathlib import Path

import pandas
import pytest
from sklearn.metrics import roc_auc_score

import allennlp_coverage
from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.checking.sources.formats import documents
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.training.from_python import call_function
from tests.helpers import ROOT, allennlp, evaluate
from tests.study.bench import Bench

STORED = ROOT / "tests" / "stored" / "release_3"
ARCHIVE = STORED / "esim.tar.gz"
SOURCE = "The mayor opened a school.  It rained.  Leeds has the\r\nnew school.  A bank shut."
TEXT = "Leeds has the new school that the mayor opened.\nA bank shut in <b>York</b>."


@pytest.fixture(scope="module")
def model():
    return allennlp_coverage.load(ARCHIVE)


def test_a_weak_model_is_not_used_in_silence(caplog):
    checked = allennlp_coverage.load(ARCHIVE).check(source=SOURCE, text=TEXT)
    assert "too weak to check texts" in caplog.text
    assert [each["uncovered"] for each in checked["claims"]] == [["that"], ["in", "York"]]


@pytest.mark.parametrize("overrides", [None, {"model.truncate": True}])
def test_nothing_is_cut_for_a_model_that_reads_little(overrides, classifiers, caplog):
    model = allennlp_coverage.load(classifiers["bert"], overrides)
    source = "filler " * 90 + "and the end. " + "Zebras graze " * 9 + "here."
    for evidence in (3, "all"):
        checked = model.check(source=source, text=f"The end of zebras. {source}", evidence=evidence)
        assert [bool(each["evidence"]) for each in checked["claims"]] == [True] * 3
    assert "is cut" not in caplog.text


def test_files_and_folders_are_sources(model, write, tmp_path, capsys):
    (tmp_path / "docs").mkdir()
    paths = [write("\ufeff" + SOURCE, "a.txt"), write("York has a bank.", "docs/b.md")]
    files = ["--source", paths[0], "--source", tmp_path / "docs", "--text", write(TEXT + "\x1b")]
    allennlp("check", ARCHIVE, *files, "--output-file", tmp_path / "a.jsonl")
    expected = model.check(source=list(map(Path, paths)), text=TEXT + "\x1b")
    assert json.loads((tmp_path / "a.jsonl").read_text()) == expected
    assert [each["source"] for each in expected["claims"][1]["evidence"]] == paths
    assert "York has a bank." in expected._repr_html_()

    allennlp("check", ARCHIVE, *files)
    printed = capsys.readouterr().out
    assert "b.md: York has a bank." in printed
    assert "\x1b" not in printed


def test_labels_give_scores(model, write, tmp_path):
    claims = ["It rained.", "It snowed.", "A bank shut.", "A bank opened in Leeds.", "Nobody came."]
    golds = [True, False, True, False, False]
    votes = {True: ["yes", "no", "yes"], False: ["yes", "no"]}
    nested = [
        {"sentence": claim, "responses": [{"response": each} for each in votes[gold]]}
        for claim, gold in zip(claims, golds, strict=True)
    ]
    frame = pandas.DataFrame({"Document": SOURCE, "Claim": claims, "Label": golds})
    words = frame.assign(Label=["SUPPORTS", False, "Yes", "not supported", "neutral"])
    output, summary = tmp_path / "a.jsonl", tmp_path / "summary.json"
    qags = json.dumps({"article": SOURCE, "summary_sentences": nested})
    for table in (qags, frame.to_csv(sep=";"), words.to_json(orient="records")):
        allennlp("check", ARCHIVE, write(table), "--output-file", output, "--summary-file", summary)
        texts = map(json.loads, output.read_text().splitlines())
        supports = [claim["support"] for text in texts for claim in text["claims"]]
        found = json.loads(summary.read_text())
        assert (found["labels"], found["auc"]) == (5, pytest.approx(roc_auc_score(golds, supports)))


def test_what_is_refused(write, monkeypatch):
    monkeypatch.setattr(documents, "MAX_CHARACTERS", 500)
    source, empty, long = write(SOURCE, "a.html"), write(" \n", "empty"), write("a\n" * 300, "long")
    plain, text = write(SOURCE, "a.txt"), write(TEXT, "b.txt")
    for model, arguments, cause in (
        (ARCHIVE, ["--source", plain], "either a table"),
        (ARCHIVE, ["--source", plain, "--text", empty], "empty: the text is empty"),
        (ARCHIVE, ["--source", long, "--text", plain], "long: the file has over 500 characters"),
        (ARCHIVE, ["--source", plain, "--text", plain, "--evidence", "0"], "a number from 1"),
        (ARCHIVE, ["--source", source, "--text", plain, "--output-file", source], "would replace"),
        (ARCHIVE, [plain, "--output-file", "a.csv"], "must end in"),
        (ARCHIVE, [write("source,text,label\na,b,2\n", "two")], "line 2: the label '2'"),
        (STORED / "esim_labels.tar.gz", ["--source", plain, "--text", text], "one of the labels"),
    ):
        with pytest.raises(InputError, match=cause):
            allennlp("check", model, *arguments)


def labelled(write, name, numbers):
    """Every other text has a number that its sources lack."""
    rows = [
        {
            "source": ["It rained.", f"The bank shut in {n}."],
            "text": f"The bank shut in {n + n % 2}.",
            "label": ["supported", "unsupported"][n % 2],
        }
        for n in numbers
    ]
    return write(json.dumps(rows), name)


def test_training_fits_a_head_that_check_and_evaluate_share(write, tmp_path):
    files = {"train": labelled(write, "a.json", range(30)), "name": str(ARCHIVE)}
    config = write(json.dumps(call_function("checker", files)), "config.json")
    allennlp("train", config, "-s", tmp_path / "run")
    archive = tmp_path / "run" / "model.tar.gz"
    test, head = labelled(write, "b.json", range(50, 70)), tmp_path / "run" / "checker.json"
    assert Head.read(head).weights["missing_number"] < 0
    assert evaluate(archive, test, tmp_path)["accuracy"] == 1
    first, second = (allennlp_coverage.load(each).check_many(test) for each in (archive, head))
    assert first == second
    assert [each["verdict"] for each in first] == ["supported", "unsupported"] * 10


def test_a_study_compares_checkers(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Head(str(ARCHIVE), {"bias": -1, "missing_number": 2}).save(tmp_path / "reversed.json")
    files = {"train": labelled(write, "a.json", range(30)), "name": str(ARCHIVE)}
    study = {
        "task": "check",
        "seeds": [1],
        "baseline": "reversed",
        "variants": [
            {"name": "reversed", "pretrained": "reversed.json"},
            {"name": "trained", "config": call_function("checker", files)},
        ],
        "dev": {"name": "dev", "path": labelled(write, "b.json", range(50, 70))},
        "tests": [{"name": "test", "path": labelled(write, "c.json", range(80, 100))}],
    }
    with Bench(tmp_path).jobs_in_this_process():
        allennlp("study", write(json.dumps(study), "study.json"), "-s", "study")
    variants = json.loads(Path("study", "results.json").read_text())["variants"]
    assert [each["scores"]["test"]["auc"]["mean"] for each in variants] == [0, 1]
