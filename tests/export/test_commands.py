"""`export`, and `predict` with what it wrote."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import allennlp_coverage
from allennlp_coverage.archives import export as exporting
from allennlp_coverage.archives.graph import Graph
from allennlp_coverage.common.errors import InputError
from tests.helpers import DEMO, ROOT, allennlp, evaluate
from tests.manual.blocks import blocks

pytest.importorskip("onnxruntime")
pytest.importorskip("torch", minversion="2.6")

STORED = ROOT / "tests" / "stored" / "release_4"
ESIM, ROWS = STORED / "calibrated.tar.gz", DEMO / "nli_test.tsv"
PAIR = {"premise": "A dog runs.", "hypothesis": "It moves."}


def export(model, folder, *options):
    allennlp("export", model, "--output-folder", folder, *options)
    return folder


def launch(*arguments, given=None):
    command = [Path(sys.executable).with_name("allennlp-coverage"), *arguments]
    return subprocess.run(command, input=given, capture_output=True, text=True, check=False)


def assert_same_answers(lines, model):
    expected = allennlp_coverage.load(model).predict_many(ROWS)
    for found, own in zip(map(json.loads, lines.splitlines()), expected, strict=True):
        assert found["probabilities"] == pytest.approx(own["probabilities"], abs=1e-4)
        assert (found["label"], found["gold_label"]) == (own["label"], own["gold_label"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return export(ESIM, tmp_path_factory.mktemp("exports") / "esim")


def test_predict_reads_a_file_or_standard_input(folder, tmp_path):
    done = launch("predict", folder, ROWS, "--output-file", tmp_path / "out", "--silent")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert_same_answers((tmp_path / "out").read_text(), ESIM)
    assert_same_answers(launch("predict", folder, "-", given=ROWS.read_text()).stdout, ESIM)


def test_a_bad_row_is_named_and_earlier_answers_stay(folder, write):
    rows, output = write("premise,hypothesis\na,b\nc,\n", "rows.csv"), write("earlier", "out")
    done = launch("predict", folder, rows, "--output-file", output)
    assert done.returncode == 1
    assert re.fullmatch(r"error: .*line 3.*hypothesis.*\n", done.stderr)
    assert Path(output).read_text() == "earlier"


def test_no_answer_is_written_over_an_input(folder, write):
    rows = write("premise,hypothesis\na,b\n", "rows.csv")
    for kept in (Path(rows), folder / "model.onnx"):
        before = kept.read_bytes()
        assert launch("predict", folder, rows, "--output-file", kept).returncode == 1
        assert kept.read_bytes() == before


@pytest.mark.parametrize("name", ["calibrated", "cross_encoder"])
def test_it_evaluates_and_checks_as_its_original_does(name, tmp_path):
    original = allennlp_coverage.load(STORED / f"{name}.tar.gz")
    exported = allennlp_coverage.load(export(STORED / f"{name}.tar.gz", tmp_path / "out"))
    assert type(exported) is type(original)
    expected = evaluate(STORED / f"{name}.tar.gz", ROWS, tmp_path)
    for model in (original, exported):
        assert model.evaluate(ROWS) == pytest.approx(expected, abs=1e-4)

    texts = {"source": "It rained. " + "A bank shut " * 60 + "in Leeds.", "text": "It shut. No."}
    for own, other in zip(*(m.check(**texts)["claims"] for m in (exported, original)), strict=True):
        assert own.pop("support") == pytest.approx(other.pop("support"), abs=1e-4)
        assert own == other


def test_int8_reports_its_true_cost(classifiers, tmp_path, capsys):
    source = classifiers["bert"]
    small = export(source, tmp_path / "small", "--int8", "--data", ROWS)

    assert b"MatMulInteger" in (small / "model.onnx").read_bytes()
    before, after = (list(allennlp_coverage.load(m).predict_many(ROWS)) for m in (source, small))
    right = [sum(row["label"] == row["gold_label"] for row in rows) for rows in (before, after)]
    assert before[0]["probabilities"] != after[0]["probabilities"]
    said = capsys.readouterr().out
    assert "Accuracy: {:.1f} before, {:.1f} after".format(*(100 * n / 90 for n in right)) in said
    assert "AUC: " in said


def test_int8_takes_the_runs_dev_set_or_says_that_it_has_none(tmp_path, monkeypatch, capsys):
    export(ESIM, tmp_path / "out", "--int8")
    assert "accuracy is unmeasured" in capsys.readouterr().err
    monkeypatch.chdir(STORED)
    export(ESIM, tmp_path / "out", "--int8")
    assert "compared on nli.tsv.\nOn 6 rows" in capsys.readouterr().out


@pytest.mark.parametrize(("name", "kind"), [("bidaf", "BiDAF"), ("mqan_nli", "Mqan")])
def test_another_model_is_refused_by_name(name, kind, tmp_path):
    with pytest.raises(InputError, match=f"(?i)cannot be exported: it is a .*{kind}"):
        export(STORED / f"{name}.tar.gz", tmp_path / "out")
    assert list(tmp_path.iterdir()) == []


def test_only_an_earlier_export_is_replaced(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / "notes.txt").write_text("mine")
    for place, cause in ((copy, "holds notes.txt"), (copy / "notes.txt", "is a file")):
        with pytest.raises(InputError, match=cause):
            export(ESIM, place)
    assert (copy / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("model.onnx", "cut", "model.onnx is missing or changed"),
        ("export.json", "{", "export.json is damaged"),
        ("export.json", '{"format_version": 2}', "upgrade"),
    ],
)
def test_a_damaged_folder_is_named(name, content, cause, folder, tmp_path):
    (shutil.copytree(folder, tmp_path / "copy") / name).write_text(content)
    with pytest.raises(InputError, match=cause):
        allennlp_coverage.load(tmp_path / "copy")


def test_what_needs_the_original_says_so(folder):
    with pytest.raises(InputError, match="is an exported model"):
        allennlp("evaluate", folder, ROWS)
    with pytest.raises(InputError, match=r"cannot change model\.two_way"):
        allennlp_coverage.load(folder, {"model.two_way": True})


@pytest.mark.installs
def test_the_manuals_small_environment_runs_both_kinds_of_model(folder, tmp_path):
    """It installs from the package index, as a user would."""
    shutil.copytree(ROOT / "allennlp_coverage", tmp_path / "allennlp_coverage")
    for name in ("setup.cfg", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    shutil.copy(ROWS, tmp_path / "test.csv")
    export(STORED / "cross_encoder.tar.gz", tmp_path / "exported")
    _exporting, steps = blocks("docs/export.md", "sh")
    steps = steps.replace("python3", f'"{sys.executable}"')
    steps += f'small/bin/allennlp-coverage predict "{folder}" test.csv > esim.jsonl\n'
    steps += "small/bin/allennlp-coverage evaluate exported test.csv\n"
    steps += "small/bin/allennlp-coverage check exported test.csv"

    done = subprocess.run(["sh", "-ec", steps], cwd=tmp_path, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert_same_answers((tmp_path / "answers.jsonl").read_text(), STORED / "cross_encoder.tar.gz")
    assert_same_answers((tmp_path / "esim.jsonl").read_text(), ESIM)
    files = [each for each in (tmp_path / "small").rglob("*") if each.is_file()]
    assert sum(each.stat().st_size for each in files) < 300e6


def test_onnx_runtime_is_told_not_to_report_before_it_is_imported(folder):
    program = """
import os, sys
class Watch:
    def find_spec(self, name, *more):
        if name == "onnxruntime":
            print(os.environ.get("ORT_DISABLE_TELEMETRY"))
            os._exit(0)
sys.meta_path.insert(0, Watch())
import allennlp_coverage
allennlp_coverage.load(sys.argv[1])
"""
    plain = {key: value for key, value in os.environ.items() if key != "ORT_DISABLE_TELEMETRY"}
    command = [sys.executable, "-uc", program, folder]
    assert subprocess.check_output(command, env=plain) == b"1\n"
    assert subprocess.check_output(command, env=plain | {"ORT_DISABLE_TELEMETRY": "0"}) == b"0\n"


@pytest.mark.parametrize("is_huge", [False, True])
def test_eight_bit_weights_replace_those_in_files_of_their_own(is_huge, tmp_path, monkeypatch):
    """That is where torch puts the weights of a model over 2 GB."""
    import onnx

    stock = Graph.write

    def scattered(graph, example, path):
        stock(graph, example, path)
        options = {"location": "float_weights", "size_threshold": 200}
        onnx.save(onnx.load(path), path, save_as_external_data=True, **options)

    monkeypatch.setattr(Graph, "write", scattered)
    monkeypatch.setattr(exporting, "_FITS_ONE_FILE_QUANTIZED", 0 if is_huge else 10**9)
    small = export(STORED / "cross_encoder.tar.gz", tmp_path / "int8", "--int8")
    assert not (small / "float_weights").exists()
    assert allennlp_coverage.load(small).predict(**PAIR)["label"]
