"""
Stores what this release writes, for later releases to open: python -m tests.stored.make NAME

Run it when a release changes what is stored. Never remake a folder that exists. A NAME that
starts with `export` gets the exported form of two stored archives, and one that starts with
`checker` a trained checker with its results, and `fine_tuned` one that went on from it.
"""

import json
import re
import shutil
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import _jsonnet
from allennlp.common.util import pushd

from allennlp_coverage.training.from_python import call_function
from tests.helpers import DEMO, ROOT, allennlp, cross_encoder_config, predict, train
from tests.tiny_deberta import random_head, write_deberta
from tests.tiny_transformers import write_classifiers

YES_OR_NO = {"entailment": "yes", "neutral": "no", "contradiction": "no"}
MODELS = {
    "esim": ("esim", "nli", {"coverage": "recommended"}),
    "esim_paper": ("esim", "nli", {"coverage": "paper", "vectors": "vectors.txt"}),
    "esim_robust": ("esim", "nli", {"coverage": "robust", "debias": True}),
    "esim_labels": (
        "esim",
        "nli",
        {"labels": ["no", "yes"], "language": "de", "reader": {"label_map": YES_OR_NO}},
    ),
    "bidaf": ("bidaf", "qa", {"vectors": "vectors.txt", "pack_vectors": True}),
    "mqan_nli": ("mqan", "nli", {"task": "nli", "coverage": "paper"}),
    "mqan_qa": ("mqan", "qa", {"task": "qa"}),
}
FILES = {"nli": "nli.tsv", "qa": "qa.jsonl"}


def tiny_config(function, task, arguments):
    """Every layer is 4 wide."""
    path = ROOT / "training_config" / "lib" / f"{function}.libsonnet"
    source = re.sub(r"(hidden_dim|feedforward_dim|ngram_filters): \d+", r"\1: 4", path.read_text())
    arguments = {"train": FILES[task], "dev": FILES[task], "vectors_dim": 4} | arguments
    codes = {name: json.dumps(value) for name, value in arguments.items()}
    config = json.loads(_jsonnet.evaluate_snippet(str(path), source, tla_codes=codes))
    config["trainer"]["num_epochs"] = 2
    return config


def store_answers(archive, rows, scratch):
    predict(archive, rows, scratch, "--use-dataset-reader")
    shutil.copy(scratch / "predictions.jsonl", archive.replace("tar.gz", "predictions.jsonl"))


def store_calibrated(scratch):
    skew = json.dumps({"model.calibration": {"biases": {"neutral": 3}}})
    rows, name = DEMO / "nli_dev.tsv", "calibrated.tar.gz"
    allennlp("calibrate", "esim.tar.gz", rows, "--output-file", name, "-o", skew)
    store_answers(name, FILES["nli"], scratch)


def store_cross_encoder(scratch):
    """The transformer that it was trained from is gone afterwards."""
    factory = SimpleNamespace(mktemp=lambda _: Path(tempfile.mkdtemp(dir=scratch)))
    source = shutil.copytree(write_classifiers(factory)["bert"], "bert")
    files = dict.fromkeys(("train", "dev"), FILES["nli"])
    config = cross_encoder_config(source, coverage="recommended", **files)
    archive = shutil.copy(train(config, scratch / "cross_encoder", 2), "cross_encoder.tar.gz")
    shutil.rmtree(source)
    store_answers(archive, FILES["nli"], scratch)


def make_exports():
    for name in ("esim_paper", "cross_encoder"):
        folder = Path(name).resolve()
        with pushd("../release_4"):
            allennlp("export", f"{name}.tar.gz", "--output-folder", folder)


def make_checker():
    random_head(write_deberta(Path("base"))).save(Path("checker.json"))
    source = ["Tea costs 4 euros. Milk costs 3.", "The cat is in the shop. " + "It rained. " * 200]
    texts = ["Both cost 7 euros [1].", "No. Ada has a kitten in the shop.", "# Tea\n- hot\n- cold"]
    rows = [{"source": source, "question": "Is tea hot?", "text": text} for text in texts]
    Path("rows.json").write_text(json.dumps(rows))
    allennlp("check", "checker.json", "rows.json", "--output-file", "checked.jsonl")


def make_fine_tuned(scratch):
    """It has the base and the rows of `checker_2`, and so opens in that folder."""
    folder = Path.cwd()
    rows = [
        {"source": f"Tea costs {n}.", "text": f"Tea costs {n + n % 2}.", "supported": 1 - n % 2}
        for n in range(20)
    ]
    (scratch / "rows.json").write_text(json.dumps(rows))
    arguments = {"train": str(scratch / "rows.json"), "start": "checker.json", "lr": 0.01}
    (scratch / "config.json").write_text(json.dumps(call_function("fine_tuned_checker", arguments)))
    with pushd("../checker_2"):
        allennlp("train", scratch / "config.json", "-s", scratch / "run")
        checker = shutil.copy(scratch / "run" / "checker.json", folder)
        allennlp("check", checker, "rows.json", "--output-file", folder / "checked.jsonl")


def make(scratch):
    lines = (DEMO / "nli_test.tsv").read_text().splitlines(keepends=True)
    Path("nli.tsv").write_text("".join(lines[:7]))
    Path("test.tsv").write_text("".join(lines[:1] + lines[7:13]))
    Path("qa.jsonl").write_text("".join((DEMO / "qa_test.jsonl").read_text().splitlines(True)[:2]))
    Path("vectors.txt").write_text("the 0.1 0.2 -0.3 0.4\na -0.2 0.1 0.5 0.3\n")
    for name, (function, task, arguments) in MODELS.items():
        (scratch / "config.json").write_text(json.dumps(tiny_config(function, task, arguments)))
        allennlp("train", scratch / "config.json", "-s", scratch / name)
        archive = shutil.copy(scratch / name / "model.tar.gz", f"{name}.tar.gz")
        store_answers(archive, FILES[task], scratch)
    store_calibrated(scratch)
    store_cross_encoder(scratch)

    names = ("none", "recommended")
    study = {
        "variants": [
            {"name": name, "config": tiny_config("esim", "nli", {"coverage": name})}
            for name in names
        ],
        "controls": ["hypothesis_only", "overlap"],
        "train_sizes": [4],
        "baseline": "none",
        "seeds": [1],
        "dev": {"name": "Dev", "path": "nli.tsv"},
        "tests": [{"name": "Test", "path": "test.tsv"}],
    }
    Path("study.json").write_text(json.dumps(study))
    allennlp("study", "study.json", "-s", "study", "--jobs", 1)
    # Logs name the machine's paths, and a finished run needs no checkpoint.
    for pattern in ("*.log", "*lock", "*.th", "metrics_epoch_*"):
        for path in Path("study").rglob(pattern):
            path.unlink()


if __name__ == "__main__":
    import allennlp_coverage.plugin  # noqa: F401

    folder = Path(__file__).resolve().with_name(sys.argv[1])
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch, pushd(folder):
        if folder.name.startswith("export"):
            make_exports()
        elif folder.name.startswith("checker"):
            make_checker()
        elif folder.name.startswith("fine_tuned"):
            make_fine_tuned(Path(scratch))
        else:
            make(Path(scratch))
