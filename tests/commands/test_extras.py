"""What works without an extra, and what is said where one is needed."""

import configparser
import subprocess
import sys

import pytest

from allennlp_coverage.runtime.checkers import HEADS
from tests.helpers import ROOT
from tests.tiny_deberta import random_head

OF_TRAIN = "torch allennlp allennlp_models transformers spacy scipy pandas pyarrow datasets"
OF_TRAIN += " _jsonnet matplotlib rich nltk sklearn pooch overrides jsonschema"
OF_OTHERS = "bs4 lxml mammoth markdownify pdfplumber pdfminer tinycss2 wn fastapi uvicorn"
TRAIN_LINES = (
    "    pip install 'allennlp-coverage[train]'\n"
    "    pip install --no-deps allennlp==2.10.1 allennlp-models==2.10.1\n"
)


def without(modules, program, *arguments, folder=ROOT):
    """Runs a program in which these modules cannot be imported."""
    start = f"import sys; sys.modules.update(dict.fromkeys({modules.split()}))"
    start += f"; sys.path.insert(0, {str(ROOT)!r})"
    command = [sys.executable, "-c", f"{start}; {program}", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=folder)


def light(folder, *arguments):
    program = "from allennlp_coverage.commands.launcher import main; main()"
    return without(f"{OF_TRAIN} {OF_OTHERS}", program, *arguments, folder=folder)


@pytest.fixture(scope="module")
def folder(tiny_deberta, tmp_path_factory):
    folder = tmp_path_factory.mktemp("light")
    random_head(tiny_deberta).save(folder / "mine.json")
    rows = (f"{n},The bank shut in {n}.,The bank shut in {n % 3}.\n" for n in range(12))
    (folder / "rows.csv").write_text("id,source,text\n" + "".join(rows))
    (folder / "rows.parquet").touch()
    return folder


def test_the_light_install_prepares_checks_and_compares(folder):
    prepared = light(folder, "prepare", "mine.json")
    assert (prepared.returncode, "mine.json is ready" in prepared.stdout) == (0, True)
    checked = light(folder, "check", "mine.json", "rows.csv", "--output-file", "out.jsonl")
    assert (checked.returncode, "Preparing" in checked.stderr) == (0, False), checked.stderr
    assert "Paired answers: 12" in light(folder, "compare", "out.jsonl", "out.jsonl").stdout


@pytest.mark.parametrize(
    ("arguments", "lines"),
    [
        (["train", "config.jsonnet", "-s", "run"], TRAIN_LINES),
        (["download", "glove"], TRAIN_LINES),
        (["check", "model.tar.gz", "rows.csv"], TRAIN_LINES),
        (["check", str(HEADS / "pairs.json"), "rows.csv"], TRAIN_LINES),
        (["check", "mine.json", "rows.csv", "--cuda-device", "0"], TRAIN_LINES),
        (["check", "mine.json", "rows.csv", "--reader", "{split: 'all'}"], "pip install jsonnet"),
        (["check", "mine.json", "rows.parquet"], "pip install pyarrow"),
        (["check", "mine.json", "file:///rows.csv"], TRAIN_LINES),
        (["serve", "mine.json"], "pip install 'allennlp-coverage[serve]'"),
    ],
)
def test_a_command_that_needs_more_names_the_lines(folder, arguments, lines):
    done = light(folder, *arguments)
    assert (done.returncode > 0, lines in done.stderr) == (True, True), done.stderr
    assert "Traceback" not in done.stderr


def test_include_package_needs_no_extra_but_train():
    program = "from allennlp.common.util import import_module_and_submodules as load"
    done = without(OF_OTHERS, f"{program}; load('allennlp_coverage')")
    assert done.returncode == 0, done.stderr


def test_the_base_install_names_no_heavy_library():
    (setup := configparser.ConfigParser()).read(ROOT / "setup.cfg")
    base = setup["options"]["install_requires"]
    assert "onnxruntime" in base
    assert [name for name in OF_TRAIN.split() if name in base] == []
