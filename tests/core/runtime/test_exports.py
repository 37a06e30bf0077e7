"""A stored export predicts, evaluates and checks where torch and AllenNLP cannot be imported."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import allennlp_coverage

pytest.importorskip("onnxruntime")
pytest.importorskip("tokenizers", minversion="0.16")

STORED = Path(__file__).parents[2] / "stored"
FOLDER, ROWS = STORED / "export_1" / "cross_encoder", STORED / "release_4" / "nli.tsv"
HEAVY = "torch allennlp allennlp_models spacy scipy sklearn transformers pandas overrides".split()
LAUNCHER = f"""
import sys
sys.modules.update(dict.fromkeys({HEAVY}))
from allennlp_coverage.commands.launcher import main
main()
"""


def launch(*arguments):
    command = [sys.executable, "-c", LAUNCHER, *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_help_lists_the_commands():
    assert all(name in launch("--help") for name in ("check", "study", "train"))
    assert "--evidence" in launch("check", "--help")


def test_evaluate_scores_the_stored_answers():
    lines = (STORED / "release_4" / "cross_encoder.predictions.jsonl").read_text().splitlines()
    right = [row["label"] == row["gold_label"] for row in map(json.loads, lines)]
    scores = json.loads(launch("evaluate", FOLDER, ROWS))
    assert (scores["accuracy"], scores["count"]) == (pytest.approx(sum(right) / 6), 6)


def test_check_writes_its_answers_and_its_page(write, tmp_path):
    source, text = "It rained. The bank shut.", "The bank shut."
    files = ["--source", write(source, "a.txt"), "--text", write(text, "b.txt")]
    for name in ("out.jsonl", "out.html"):
        launch("check", FOLDER, *files, "--output-file", tmp_path / name)
    expected = allennlp_coverage.load(FOLDER).check(source=source, text=text)
    assert json.loads((tmp_path / "out.jsonl").read_text())["support"] == expected["support"]
    assert "It rained. The bank shut." in (tmp_path / "out.html").read_text("utf-8")
    assert "a.txt: The bank shut." in launch("check", FOLDER, *files)


@pytest.mark.parametrize("use", [lambda m: m.calibrate(ROWS), lambda m: m.explain_many(ROWS)])
def test_what_needs_the_original_says_so(use):
    with pytest.raises(allennlp_coverage.InputError, match="needs the model that it was made from"):
        use(allennlp_coverage.load(FOLDER))
