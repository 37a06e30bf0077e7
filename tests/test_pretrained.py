"""A Hugging Face classifier stands wherever an archive does."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
import transformers

import allennlp_coverage
from allennlp_coverage.archives.pretrained import is_pretrained
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.runtime.checkers import cached_export
from tests.helpers import DEMO, PAIRS, allennlp
from tests.study.bench import Bench
from tests.tiny_transformers import SHAPE, own_probabilities, relabelled

ROWS = [{"premise": premise, "hypothesis": hypothesis} for premise, hypothesis, _ in PAIRS]
DATA = DEMO / "nli_test.tsv"


def assert_as_hugging_face(model, name):
    for found, expected in zip(
        model.predict_many(ROWS), own_probabilities(name, PAIRS), strict=True
    ):
        assert found["probabilities"] == pytest.approx(expected, abs=1e-4)
        assert found["label"] == max(expected, key=expected.get)


@pytest.mark.parametrize("kind", ["bert", "roberta", "deberta-v2"])
def test_the_probabilities_are_its_own(kind, classifiers):
    assert_as_hugging_face(allennlp_coverage.load(classifiers[kind]), classifiers[kind])


@pytest.mark.parametrize("name", ["nli-deberta-v3-xsmall", "nli-MiniLM2-L6-H768"])
def test_real_checkpoints(name):
    name = f"cross-encoder/{name}"
    try:
        transformers.AutoModelForSequenceClassification.from_pretrained(name, local_files_only=True)
    except OSError:
        pytest.skip(f"needs {name} in Hugging Face's cache")
    assert_as_hugging_face(allennlp_coverage.load(name), name)


def test_unnamed_labels_need_names(classifiers, tmp_path):
    name = relabelled(classifiers["bert"], tmp_path / "a", ["LABEL_0", "LABEL_1", "LABEL_2"])
    with pytest.raises(InputError, match=r"LABEL_0.*model\.checkpoint_labels.*`labels`"):
        allennlp_coverage.load(name)
    with pytest.raises(InputError, match="has 3 classes"):
        allennlp_coverage.load(name, labels=["yes", "no"])
    assert_as_hugging_face(
        allennlp_coverage.load(name, labels=["c", "e", "n"]), classifiers["bert"]
    )
    overrides = '{"model.checkpoint_labels": ["z", "x", "y"]}'
    (found,) = allennlp_coverage.load(name, overrides).predict_many(ROWS[:1])
    (expected,) = own_probabilities(classifiers["bert"], PAIRS[:1])
    assert found["probabilities"]["z"] == pytest.approx(expected["contradiction"], abs=1e-4)


def test_a_model_of_two_classes_scores_a_three_way_file(classifiers, tmp_path):
    names = {0: "not_entailment", 1: "entailment"}
    config = transformers.BertConfig(60, id2label=names, initializer_range=0.5, **SHAPE)
    shutil.copytree(classifiers["bert"], tmp_path / "two")
    transformers.BertForSequenceClassification(config).save_pretrained(tmp_path / "two")
    scores = allennlp_coverage.load(tmp_path / "two").evaluate(DATA)
    assert scores["auc"] == pytest.approx(scores["auc_non-entailment"], abs=0.002)
    assert scores["count"] == 90


def test_what_cannot_answer_is_refused(classifiers, tiny_transformers, tmp_path):
    with pytest.raises(InputError, match="has no classifier"):
        allennlp_coverage.load(tiny_transformers["bert"])

    folder = shutil.copytree(classifiers["bert"], tmp_path / "headless")
    transformers.AutoModel.from_pretrained(folder).save_pretrained(folder)
    shutil.copy(f"{classifiers['bert']}/config.json", folder)
    with pytest.raises(InputError, match="lack classifier"):
        allennlp_coverage.load(folder)

    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="never run"):
        allennlp_coverage.load(folder)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("problem", ["multi_label_classification", "regression"])
def test_outputs_that_are_no_choice_of_one_label_are_refused(problem, classifiers, tmp_path):
    name = relabelled(classifiers["bert"], tmp_path / "a", "xyz", problem_type=problem)
    with pytest.raises(InputError, match=f"problem_type of .* is {problem}"):
        allennlp_coverage.load(name)


def test_which_names_are_pretrained(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs").mkdir()
    local = ["runs", "runs/typo", "gone/model.tar.gz", "./a", "/a/b", "a/b/c", "s3://a/b", ""]
    assert not any(map(is_pretrained, [*local, "a@", "a@b.tar.gz"]))
    assert all(
        map(
            is_pretrained,
            ["roberta-large-mnli", "a/b@refs/pr/1", "cross-encoder/nli-deberta-v3-xsmall"],
        )
    )


def test_a_long_pair_is_refused_or_cut_with_a_warning(classifiers, caplog):
    name, pair = classifiers["bert"], ("abc " * 70, "ab")
    rows = [ROWS[0], {"premise": pair[0], "hypothesis": pair[1]}]
    with pytest.raises(InputError, match=r"row 2: the pair has 215 pieces.* reads 200"):
        list(allennlp_coverage.load(name).predict_many(rows))
    _, found = allennlp_coverage.load(name, {"model.truncate": True}).predict_many(rows)
    (expected,) = own_probabilities(name, [pair], truncation=True)
    assert found["probabilities"] == pytest.approx(expected, abs=1e-4)
    assert "Its longer text is cut" in caplog.text


def test_the_launcher(classifiers, tmp_path):
    def launch(*arguments):
        command = [sys.executable, "-m", "allennlp_coverage", *map(str, arguments)]
        # One of the classic stack's libraries warns that Python 3.10 is old.
        offline = os.environ | {"HF_HUB_OFFLINE": "1", "PYTHONWARNINGS": "ignore::FutureWarning"}
        return subprocess.run(command, cwd=tmp_path, env=offline, capture_output=True, text=True)

    name = classifiers["roberta"]
    assert not launch("evaluate", name, DATA, "--output-file", "scores").returncode
    found = json.loads((tmp_path / "scores").read_text())
    assert found == pytest.approx(allennlp_coverage.load(name).evaluate(DATA), abs=1e-4)
    (line,) = launch("predict", "nobody/nothing", DATA).stderr.splitlines()
    assert "nobody/nothing is not, or not whole, in Hugging Face's cache" in line


def test_explain_needs_no_file_and_says_that_coverage_was_not_used(classifiers, tmp_path, capsys):
    texts = ["--premise", "The cat sat.", "--hypothesis", "the dog sat"]
    allennlp("explain", classifiers["bert"], *texts, "--output-file", tmp_path / "page.html")
    assert "did not use this coverage" in (tmp_path / "page.html").read_text()
    allennlp("explain", classifiers["roberta"], *texts)
    assert re.findall(r"(\w+) [-\d ]*\*100", capsys.readouterr().out) == ["the", "sat"]
    for arguments in (texts[:2], [], [DATA, *texts]):
        with pytest.raises(InputError, match="Give either a file"):
            allennlp("explain", classifiers["bert"], *arguments)


def test_calibration_gives_an_archive_that_stands_alone(classifiers, tmp_path):
    folder, new = shutil.copytree(classifiers["bert"], tmp_path / "source"), tmp_path / "new.tar.gz"
    before = allennlp_coverage.load(folder).evaluate(DATA)
    with pytest.raises(InputError, match="would replace an input"):
        allennlp("calibrate", folder, DATA, "--output-file", folder / "config.json")
    allennlp("calibrate", folder, DATA, "--output-file", new)
    shutil.rmtree(folder)
    assert allennlp_coverage.load(new).evaluate(DATA)["loss"] < before["loss"] - 0.05


def test_a_studys_variant(classifiers, tmp_path):
    bench = Bench(tmp_path)
    unnamed = relabelled(classifiers["bert"], tmp_path / "a", ["LABEL_0", "LABEL_1", "LABEL_2"])
    bench.study["variants"] = [
        {"name": "plain", "pretrained": classifiers["bert"]},
        {"name": "named", "pretrained": unnamed, "labels": ["c", "e", "n"]},
    ]
    assert bench.run() == 0
    expected = allennlp_coverage.load(classifiers["bert"]).evaluate(DATA)["auc"]
    for name in ("plain", "named"):
        assert bench.variant(name)["scores"]["Test"]["auc"]["mean"] == pytest.approx(
            expected, abs=1e-3
        )
    assert "cover the test rows alone" in (bench.out / "report.md").read_text()

    with open(bench.path("test.tsv"), "a") as file:
        file.write("abc " * 70 + "\tab\tneutral\tlong\n")
    assert (bench.run(), bench.jobs) == (2, [])
    bench.study["variants"] = [bench.study["variants"][0] | {"overrides": {"model.truncate": True}}]
    assert bench.run() == 0


@pytest.mark.skipif(sys.version_info < (3, 11), reason="the classic stack cannot export")
def test_first_use_runs_nothing_of_the_working_folder(classifiers, tmp_path, monkeypatch):
    for name in ("tokenize.py", "mine.py"):
        (tmp_path / name).write_text("open('was_run', 'w').close()")
    (tmp_path / ".allennlp_plugins").write_text("mine")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ALLENNLP_CACHE_ROOT", "cache")
    assert allennlp_coverage.load(cached_export(str(classifiers["bert"]))).labels
    assert not (tmp_path / "was_run").exists()
