"""
The examples of the manual's other pages, run by a real shell with the real models.

Each test makes the files that its page names. It unpacks all of the page's examples, so that a new
one cannot go untried. The examples that install packages or start a server have their own tests.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import allennlp_coverage
from tests.helpers import DEMO, as_stock, esim_config
from tests.manual.blocks import blocks

pytestmark = pytest.mark.installs

ONE_EPOCH = """-o '{"trainer.num_epochs": 1}'"""
IMPORT_ESIM = "local esim = import 'training_config/lib/esim.libsonnet';\n"
POLICY = "We accept returns within 30 days. Refunds are paid to the original card."


def shell(commands):
    """Runs the commands up to the first that fails, and returns what they print."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-ec", commands], env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, (done.stdout + done.stderr)[-3000:]
    return done.stdout


def train(config, folder="run", options=ONE_EPOCH):
    """Trains a config that is given as text, and returns the config that the run recorded."""
    Path("config.jsonnet").write_text(config)
    shell(f"allennlp train config.jsonnet -s {folder} {options}")
    return read_json(f"{folder}/config.json")


def read_json(name):
    return json.loads(Path(name).read_text("utf-8"))


def read_lines(name):
    return [json.loads(line) for line in Path(name).read_text("utf-8").splitlines()]


def write_lines(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))


def write_csv(name, rows):
    lines = [rows[0].keys(), *(row.values() for row in rows)]
    Path(name).write_text("".join(",".join(map(str, line)) + "\n" for line in lines))


def answers(supported, days=range(10, 30)):
    """An answer about each of several policies."""
    return [
        {
            "source": f"We accept returns within {number} days.",
            "text": f"You can return it within {number if supported else 2 * number} days.",
            "question": f"How long do I have in shop {number}?",
            "topic": "returns",
            "supported": supported,
        }
        for number in days
    ]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """A folder that `init` has written, with three files of pairs."""
    monkeypatch.chdir(tmp_path)
    shell("allennlp-coverage init .")
    for name in ("train", "dev", "test"):
        Path(f"{name}.csv").write_text((DEMO / f"nli_{name}.tsv").read_text().replace("\t", ","))


def test_checking():
    (commands,) = blocks("docs/check.md", "sh")
    Path("policy.md").write_text(POLICY)
    Path("docs").mkdir()
    Path("docs/shipping.md").write_text("Shipping is free.")
    Path("answer.md").write_text("Shipping is free.")
    write_lines("answers.jsonl", answers(True))
    assert "shipping.md" in shell(commands)
    assert len(read_lines("checked.jsonl")) == 20

    (program,) = blocks("docs/check.md", "python")
    names = {}
    with pytest.raises(AssertionError, match="We ship to Norway"):
        exec(program, names)
    assert names["checked"]["verdict"] == "supported"


def test_sources():
    (row,) = blocks("docs/sources.md", "json")
    (_, second) = allennlp_coverage.check(**json.loads(row))["claims"]
    (citation,) = second["citations"]
    assert (citation["source"], citation["verdict"]) == ("timetable", "supported")


def test_streams(capsys):
    exec(blocks("docs/frameworks.md", "python")[-1], {})
    *_, second, whole = capsys.readouterr().out.splitlines()
    assert (second, whole) == ("supported Refunds go to your card.", "unsupported as a whole")


def test_reviewing():
    writing, with_labels = blocks("docs/review.md", "sh")
    write_lines("answers.jsonl", answers(False))
    write_lines("labels.jsonl", answers(True) + answers(False))
    assert "AUC" in shell(writing + with_labels)
    assert "within 58 days" in Path("checked.html").read_text("utf-8")
    assert read_json("mine.json")["checker_format"] == 2


def test_comparing():
    (commands,) = blocks("docs/compare.md", "sh")
    write_lines("old.jsonl", answers(False))
    write_lines("new.jsonl", answers(True))
    assert "Paired answers: 20" in shell(commands)


def test_calibrating_and_fine_tuning_a_checker():
    calibrating, fine_tuning = blocks("docs/fine_tuning.md", "sh")
    (config,) = blocks("docs/fine_tuning.md", "jsonnet")
    Path("config.jsonnet").write_text(config)
    days = range(10, 50)
    write_csv("labelled.csv", answers(True, days) + answers(False, days))
    write_csv("answers.csv", answers(True))
    assert "The threshold is" in shell(calibrating)
    assert "labels that training did not see" in shell(fine_tuning)


def test_training_a_checker():
    (config,) = blocks("docs/checker.md", "jsonnet")
    write_lines("labelled.jsonl", answers(True) + answers(False))
    write_lines("dev.jsonl", answers(True, range(30, 35)) + answers(False, range(30, 35)))
    train(config, options="")
    checker = allennlp_coverage.load("run/checker.json")
    assert checker.check(source=POLICY, text="Refunds go to your card.")["claims"]


def test_other_languages():
    (command,) = blocks("docs/languages.md", "sh")
    Path("richtlinie.md").write_text("Der Versand ist bei uns kostenlos.")
    Path("antwort.md").write_text("Der Versand ist bei uns sehr teuer.")
    assert "CONTRADICTED" in shell(command)


def test_commands_explaining_and_exporting():
    first_steps, downloading, packing, calibrating = blocks("docs/commands.md", "sh")
    Path("config.jsonnet").write_text(blocks("docs/configuration.md", "jsonnet")[0])
    shutil.copy("dev.csv", "labelled.csv")
    assert '"probabilities"' in shell(first_steps + packing + calibrating)
    assert allennlp_coverage.load("packed.tar.gz").labels
    assert allennlp_coverage.load("calibrated.tar.gz").labels
    assert "glove.840B" in shell(downloading.strip() + " --list")

    (explaining,) = blocks("docs/explain.md", "sh")
    shell(explaining)
    assert "Similarity matrix" in Path("page.html").read_text("utf-8")

    exporting, _installing = blocks("docs/export.md", "sh")
    shutil.copytree("run", "runs/mine")
    shell(exporting)
    assert allennlp_coverage.load("exported").labels


def test_configuration():
    _, options, continuing, encoder = blocks("docs/configuration.md", "jsonnet")
    Path("glove.txt").write_text("the" + " 0.1" * 300 + "\n")
    config = train(f"{IMPORT_ESIM}esim(train='train.csv', vectors='glove.txt', {options})")
    assert config["model"]["encoder"]["features"] == ["value", "position"]

    shutil.copy("run/model.tar.gz", "base.tar.gz")
    config = train(IMPORT_ESIM + continuing, "continued")
    assert config["model"]["encoder"]["features"] == ["value", "position"]

    (with_moved_vectors,) = blocks("docs/configuration.md", "sh")
    shell(f"mkdir moved; mv glove.txt moved; {with_moved_vectors}")

    stock = esim_config(coverage="none", size="paper")
    stock["model"] = as_stock(stock["model"])
    changes = f"{{ model+: {{ type: 'coverage_esim', {encoder} }} }}"
    config = train(f"{json.dumps(stock)} + {changes}", "stock")
    assert config["model"]["encoder"]["features"] == ["value", "value_2"]


def test_cross_encoders():
    (command,) = blocks("docs/cross_encoders.md", "sh")
    shell(command.strip() + " --output-file scores.json")
    assert read_json("scores.json")["count"] == 90

    (config,) = blocks("docs/cross_encoders.md", "jsonnet")
    train(config)
    assert allennlp_coverage.load("run/model.tar.gz").evaluate("test.csv")["count"] == 90


def test_ranking():
    (command,) = blocks("docs/ranking.md", "sh")
    rows = [
        {"asked": f"Where does {name} live?", "reply": reply, "label": label}
        for name in ("Ana", "Tom")
        for reply, label in (("The ferry leaves at nine.", 0), (f"{name} lives in York.", 1))
    ]
    lines = [f"{row['asked']}\t{row['asked']}\t{row['reply']}\t{row['label']}\n" for row in rows]
    Path("WikiQA-test.tsv").write_text("QuestionID\tQuestion\tSentence\tLabel\n" + "".join(lines))
    shell(command.strip() + " --output-file scores.json")
    assert read_json("scores.json")["map"] == 1

    (reader,) = blocks("docs/ranking.md", "jsonnet")
    write_csv("own.csv", rows)
    train(f"{IMPORT_ESIM}esim(train='own.csv', {reader})")
    assert "map" in allennlp_coverage.load("run/model.tar.gz").evaluate("own.csv")


def test_studies():
    (command,) = blocks("docs/studies.md", "sh")
    assert "ESIM + coverage" in shell(command)

    grid, from_elsewhere = blocks("docs/studies.md", "jsonnet")
    for name, width in (("small", 8), ("large", 16)):
        call = f"esim(train='train.csv', dev='dev.csv', vectors_dim={width})"
        Path(f"{name}.jsonnet").write_text(f"{IMPORT_ESIM}{call} + {{trainer+: {{num_epochs: 1}}}}")
    train(Path("small.jsonnet").read_text(), "old")
    Path("their_snli.csv").write_text("prediction\n" + "neutral\n" * 90)
    Path("study.jsonnet").write_text(
        f"{{ variants: [{grid}{from_elsewhere}], baseline: 'Old', seeds: [1],"
        "dev: { name: 'Dev', path: 'dev.csv' }, tests: [{ name: 'SNLI', path: 'test.csv' }] }"
    )
    shell("allennlp-coverage study study.jsonnet -s out")
    variants = read_json("out/results.json")["variants"]
    scored = [each["name"] for each in variants if "SNLI" in each["scores"]]
    assert scored == ["ESIM", "Old", "DeBERTa", "Theirs"]
