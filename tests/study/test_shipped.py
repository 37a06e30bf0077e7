"""The studies that the repository ships."""

import json
import re

import pytest
from allennlp.common import Params

from tests.commands.tiny_elmo import write_elmo
from tests.core.tables.test_qa_layouts import LAYOUTS
from tests.helpers import DEMO, ROOT


def test_the_demo(bench, monkeypatch):
    monkeypatch.chdir(ROOT)
    bench.study = Params.from_file(DEMO / "study.jsonnet").as_dict()
    for variant in bench.study["variants"]:
        variant["config"]["trainer"]["num_epochs"] = 1
        variant["config"]["dataset_reader"]["max_instances"] = 48
    assert bench.run("-o", '{"seeds": [1, 2]}') == 0
    assert bench.variant("ESIM + coverage")["differences"]["Demo test"]["accuracy"]["counts_seeds"]
    for name in ("report.md", "table.tex", "report.html"):
        assert "ESIM + coverage" in (bench.out / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(("task", "cells"), [("nli", [1, 32, 1, 16]), ("qa", [1, 16, 1, 16])])
def test_the_papers_studies_build_and_take_real_steps(task, cells, bench, monkeypatch, capsys):
    monkeypatch.chdir(bench.folder)
    source = json.dumps(str(ROOT / "training_config" / "paper" / f"study_{task}.jsonnet"))
    elmo = json.dumps(write_elmo(bench.folder))
    (bench.folder / "paper.jsonnet").write_text(f"(import {source})(elmo={elmo})")
    bench.study = Params.from_file("paper.jsonnet").as_dict()
    for number, name in enumerate(sorted(set(re.findall('"(data/.*?)"', json.dumps(bench.study))))):
        width = 300 if "300d" in name else 100
        row = {"premise": f"A cat {number}", "hypothesis": "cat", "label": "e", "split": "test"}
        content = LAYOUTS["SQuAD"].replace("?", f" {number}?") if task == "qa" else json.dumps(row)
        (bench.folder / name).parent.mkdir(parents=True, exist_ok=True)
        is_vectors = re.search("glove|Ngram", name)
        (bench.folder / name).write_text("cat" + " 0.1" * width if is_vectors else content)
    assert [len(each.get("grid", [each])) for each in bench.study["variants"]] == cells
    assert bench.study["seeds"] == [1, 2, 3]

    # A grid has eight sets of features for each layer. Each layer is built with another.
    bench.study["seeds"] = [1]
    grids = [each["grid"] for each in bench.study["variants"][1::2]]
    for grid in grids:
        grid[:] = grid[5::7]
    assert bench.run("--dry-run") == 0
    assert len(capsys.readouterr().out.splitlines()) == 2 + sum(map(len, grids))

    for variant in bench.study["variants"]:
        if "grid" in variant:
            variant["config"] = variant.pop("grid")[-1]["config"]
        variant["config"]["trainer"]["num_epochs"] = 2
    assert bench.run() == 0
    assert [list(each["differences"]) for each in bench.results["variants"][1::2]] == [
        [each["name"] for each in bench.results["sets"]]
    ] * 2
