"""What earlier releases wrote still opens, and gives the same answers."""

import json
import os
import shutil
from pathlib import Path

import pytest

import allennlp_coverage
from allennlp_coverage.checking.scorers.head import FORMAT_VERSION as CHECKER_FORMAT
from allennlp_coverage.runtime.folder import FORMAT_VERSION as EXPORT_FORMAT
from allennlp_coverage.study.folder import FORMAT_VERSION
from tests.helpers import assert_same_coverage
from tests.study.bench import Bench

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/study.json"))
ARCHIVES = [path for release in RELEASES for path in sorted(release.glob("*.tar.gz"))]
EXPORTS = sorted(path.parent for path in Path(__file__).parent.glob("export_*/*/export.json"))


def test_there_is_something_to_open():
    assert len(ARCHIVES) >= 5 * len(RELEASES) > 0


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_an_archive_gives_its_stored_answers(archive, monkeypatch):
    monkeypatch.chdir(archive.parent)
    assert_stored_answers(archive, archive.name.removesuffix(".tar.gz"))


@pytest.mark.parametrize("folder", EXPORTS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_an_export_gives_its_archives_stored_answers(folder, monkeypatch):
    pytest.importorskip("onnxruntime")
    pytest.importorskip("tokenizers", minversion="0.16")
    monkeypatch.chdir(RELEASES[3])
    assert_stored_answers(folder, folder.name)


def test_each_format_of_an_export_is_stored():
    found = {json.loads((each / "export.json").read_text())["format_version"] for each in EXPORTS}
    assert found == set(range(1, EXPORT_FORMAT + 1))


def test_each_format_of_a_checker_is_stored():
    files = Path(__file__).parent.glob("checker_*/checker.json")
    found = {json.loads(each.read_text())["checker_format"] for each in files}
    assert found == set(range(1, CHECKER_FORMAT + 1))


@pytest.mark.parametrize("name", ["checker_2", "fine_tuned_2"])
def test_a_trained_checker_gives_its_stored_supports(name, monkeypatch):
    folder = Path(__file__).with_name(name)
    monkeypatch.chdir(Path(__file__).with_name("checker_2"))
    stored = map(json.loads, (folder / "checked.jsonl").read_text().splitlines())
    checked = allennlp_coverage.load(folder / "checker.json").check_many("rows.json")
    found, expected = (
        [claim["support"] for text in each for claim in text["claims"]]
        for each in (checked, stored)
    )
    assert found == pytest.approx(expected, abs=0.005)


def assert_stored_answers(model, name):
    stored = list(map(json.loads, Path(f"{name}.predictions.jsonl").read_text().splitlines()))

    found = allennlp_coverage.load(model).predict_many(
        "nli.tsv" if "label" in stored[0] else "qa.jsonl"
    )

    for now, then in zip(found, stored, strict=True):
        assert_same_coverage(then.pop("coverage"), now["coverage"])
        for key, value in then.items():
            numeric = "probabilit" in key
            assert now[key] == (pytest.approx(value, rel=1e-3) if numeric else value), key


def opened(release, tmp_path, monkeypatch):
    bench = Bench(tmp_path)
    monkeypatch.chdir(shutil.copytree(release, tmp_path / "copy"))
    bench.out, bench.study = Path("study"), json.loads(Path("study.json").read_text())
    return bench


def assert_keeps_scores(bench, before):
    for then in before["variants"]:
        now = bench.variant(then["name"])
        for name, scores in then["scores"].items():
            for metric, score in scores.items():
                assert now["scores"][name][metric]["by_seed"] == pytest.approx(score["by_seed"])


def test_each_format_of_a_study_is_stored():
    manifests = (json.loads((each / "study" / "study.json").read_text()) for each in RELEASES)
    assert {each["format_version"] for each in manifests} == set(range(1, FORMAT_VERSION + 1))


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_study_keeps_its_runs_and_takes_a_new_set(release, tmp_path, monkeypatch):
    bench = opened(release, tmp_path, monkeypatch)
    before, stamps = bench.results, bench.stamps()
    bench.study["tests"].append({"name": "New", "path": bench.path("dev.tsv")})

    assert bench.run() == 0

    without_probabilities = ["Dev", "Test"] * (before["format_version"] == 1)
    assert {tuple(sets) for _, sets in bench.jobs} == {(*without_probabilities, "New")}
    assert bench.stamps() == stamps != {}
    assert_keeps_scores(bench, before)
    archive = bench.run_folder("none") / "model.tar.gz"
    expected = allennlp_coverage.load(archive).evaluate("test.tsv")["auc"]
    assert bench.variant("none")["scores"]["Test"]["auc"]["mean"] == pytest.approx(expected)
    assert (bench.run(), bench.jobs) == (0, [])


@pytest.mark.parametrize("spoil", [Path.unlink, lambda path: os.truncate(path, 100)])
def test_without_its_archive_a_first_format_run_shows_its_old_scores(spoil, tmp_path, monkeypatch):
    bench = opened(RELEASES[0], tmp_path, monkeypatch)
    before = bench.results
    spoil(bench.run_folder("recommended") / "model.tar.gz")

    assert (bench.run(), bench.jobs) == (0, [("none, seed 1", ["Dev", "Test"])])

    assert_keeps_scores(bench, before)
    assert "auc" in bench.variant("none")["scores"]["Test"]
    assert set(bench.variant("recommended")["differences"]["Test"]) == {"accuracy"}
    assert "the archive of recommended, seed 1 is gone" in (bench.out / "report.md").read_text()
