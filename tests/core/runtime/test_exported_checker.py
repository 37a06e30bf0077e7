"""A head whose model is exported on first use. A stored export stands in for its own."""

import json
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import allennlp_coverage
from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.runtime import checkers
from tests.core.runtime.test_exports import FOLDER, LAUNCHER

pytestmark = pytest.mark.skipif(
    sys.version_info < (3, 11), reason="the classic stack cannot export"
)
PAIRS = str(checkers.HEADS / "pairs.json")
SOURCE, TRUE, FALSE = "It rained. The bank shut.", "The bank shut.", "Zebras graze."


@pytest.fixture
def exported(tmp_path, monkeypatch):
    """The models that have been exported."""
    found = []

    def export(command, **options):
        found.append(command[-2])
        time.sleep(0.2)
        shutil.copytree(FOLDER, command[-1], dirs_exist_ok=True)
        return subprocess.CompletedProcess(command, 0)

    monkeypatch.setenv("ALLENNLP_CACHE_ROOT", str(tmp_path / "cache"))
    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "run", export)
        with ThreadPoolExecutor() as pool:
            list(pool.map(allennlp_coverage.load, [PAIRS] * 2))
    return found


def launch(*arguments):
    return subprocess.run(
        [sys.executable, "-c", LAUNCHER, *arguments], capture_output=True, text=True
    )


def test_two_first_uses_export_the_pinned_model_once(exported):
    assert exported == [checkers.pair_head().model]
    assert len(exported[0].partition("@")[2]) == 40


def test_a_damaged_export_is_made_again(exported, monkeypatch):
    (checkers.cached_export(exported[0]) / "export.json").unlink()
    monkeypatch.setattr(
        checkers, "_export", lambda _, folder: shutil.copytree(FOLDER, folder, dirs_exist_ok=True)
    )
    assert allennlp_coverage.load(PAIRS).labels == allennlp_coverage.load(FOLDER).labels


def test_the_helper_for_tests_shows_the_failing_claims(exported):
    given = {"model": allennlp_coverage.load(PAIRS), "source": SOURCE}
    allennlp_coverage.assert_supported(**given, text=TRUE, threshold=0)
    with pytest.raises(AssertionError, match=r"(?s)UNSUPPORTED.*Zebras graze.*nothing on") as error:
        allennlp_coverage.assert_supported(**given, text=f"{TRUE} {FALSE}", threshold=1e-9)
    assert "bank" not in str(error.value)


def test_the_gate_fails_otherwise_than_an_error_and_needs_no_torch(exported, write, tmp_path):
    rows = [json.dumps({"source": SOURCE, "text": each}) for each in (TRUE, FALSE)]
    table, summary = write("\n".join(rows)), tmp_path / "summary.json"
    options = ["--threshold", "1e-9", "--summary-file", summary, "--fail-under"]
    assert [
        launch("check", PAIRS, table, *options, share).returncode for share in ("0.5", "0.6")
    ] == [
        0,
        1,
    ]
    assert json.loads(summary.read_text())["share_supported"] == 0.5

    done = launch(
        "check", PAIRS, write("\n".join([*rows, "{"])), "--output-file", tmp_path / "a.jsonl"
    )
    assert (done.returncode, len((tmp_path / "a.jsonl").read_text().splitlines())) == (2, 3)
    done = launch(
        "check", "missing.json", write("source,txet\na,b\n"), "--output-file", tmp_path / "a.jsonl"
    )
    assert (done.returncode, "txet" in done.stderr) == (2, True)
    assert len((tmp_path / "a.jsonl").read_text().splitlines()) == 3


def test_calibrate_writes_a_checker_that_check_takes(exported, write, tmp_path):
    rows = [
        {
            "source": f"The bank shut in {n}.",
            "text": f"The bank shut in {n + n % 2}.",
            "supported": 1 - n % 2,
            "split": "dev" if n < 40 else "test",
        }
        for n in range(80)
    ]
    table, output = write(json.dumps(rows)), tmp_path / "mine.json"
    done = launch("calibrate", PAIRS, table, "--miss-rate", "0.1", "--output-file", output)
    assert "On 40 labels, held out" in done.stdout, done.stderr
    head, shipped = Head.read(output), checkers.pair_head()
    assert head.weights != shipped.weights
    assert replace(head, weights=shipped.weights, threshold=0.5, language="") == shipped
    launch("check", output, table, "--summary-file", tmp_path / "summary.json")
    assert json.loads((tmp_path / "summary.json").read_text())["missed"] <= 0.25

    network = tmp_path / "network"
    network.mkdir()
    (network / "export.json").write_text("{}")
    replace(head, model=str(network)).save(output)
    done = launch("check", output, table, "--summary-file", network / "export.json")
    assert "would replace an input" in done.stderr
