"""What earlier releases wrote still opens, and gives the same answers."""

import json
import shutil
from pathlib import Path

import pytest

import allennlp_coverage
from tests.helpers import assert_same_coverage
from tests.study.bench import Bench

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/study.json"))
ARCHIVES = [path for release in RELEASES for path in sorted(release.glob("*.tar.gz"))]


def test_there_is_something_to_open():
    assert len(ARCHIVES) >= 5 * len(RELEASES) > 0


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_an_archive_gives_its_stored_answers(archive, monkeypatch):
    monkeypatch.chdir(archive.parent)
    lines = Path(archive.name.replace("tar.gz", "predictions.jsonl")).read_text().splitlines()
    stored = list(map(json.loads, lines))

    found = allennlp_coverage.load(archive).predict_many(
        "nli.tsv" if "label" in stored[0] else "qa.jsonl"
    )

    for now, then in zip(found, stored, strict=True):
        assert_same_coverage(then.pop("coverage"), now["coverage"])
        for key, value in then.items():
            numeric = "probabilit" in key
            assert now[key] == (pytest.approx(value, rel=1e-3) if numeric else value), key


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_study_keeps_its_runs_and_takes_a_new_set(release, tmp_path, monkeypatch):
    bench = Bench(tmp_path)
    monkeypatch.chdir(shutil.copytree(release, tmp_path / "copy"))
    bench.out, bench.study = Path("study"), json.loads(Path("study.json").read_text())
    before, stamps = bench.results, bench.stamps()
    bench.study["tests"].append({"name": "New", "path": bench.path("dev.tsv")})

    assert bench.run() == 0

    assert [sets for _, sets in bench.jobs] == [["New"]] * 2
    assert bench.stamps() == stamps != {}
    for then in before["variants"]:
        now = bench.variant(then["name"])
        assert {name: now["scores"][name] for name in then["scores"]} == then["scores"]
