"""Fine-tuning a checker on a user's rows, from a random one on a tiny base."""

import json
from dataclasses import replace

import numpy
import pytest

import allennlp_coverage
from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.checking.scorers.trained.adapter import Adapter
from allennlp_coverage.checking.scorers.trained.windows import ROLES
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.data.document_reader import DocumentsReader
from allennlp_coverage.rows.row_source import Part
from tests.helpers import ROOT, allennlp
from tests.tiny_deberta import random_head


def rows_about(numbers):
    """Two texts for each source, of which one has another number."""
    return [
        {"source": f"It rained. The bank shut in {n}.", "text": f"The bank shut in {n + wrong}."}
        | {"supported": not wrong}
        for n in numbers
        for wrong in (0, 1)
    ]


@pytest.fixture
def start(tiny_deberta, tmp_path):
    head = replace(random_head(tiny_deberta), weights={"bias": 0.1, "entailment": 3.0})
    head.save(path := tmp_path / "start.json")
    return str(path)


def fine_tune(rows, start, tmp_path, **arguments):
    folder = tmp_path / "run"
    allennlp_coverage.train(
        rows, model="fine_tuned_checker", folder=folder, start=start, **arguments
    )
    return json.loads((folder / "metrics.json").read_text())


def test_three_lines_give_a_better_checker_and_say_so(start, write, tmp_path, capfd):
    table = write(json.dumps(rows_about(range(10, 60))), "rows.json")
    function = ROOT / "training_config" / "lib" / "fine_tuned_checker.libsonnet"
    config = f"(import '{function}')('{table}', start='{start}', lr=0.02, epochs=4)"
    allennlp("train", write(config, "config.jsonnet"), "-s", folder := tmp_path / "run")

    comparison = (folder / "comparison.txt").read_text()
    assert comparison.startswith("On 20 labels that training did not see")
    assert comparison.endswith("The fine-tuned checker is better on these rows.\n")
    assert comparison in capfd.readouterr().out
    assert Head.read(folder / "checker.json").weights == Head.read(tmp_path / "start.json").weights
    for name in ("checker.json", "model.tar.gz"):
        checked = allennlp_coverage.load(folder / name).check_many(rows_about([70, 81]))
        assert [each["verdict"] for each in checked] == ["supported", "unsupported"] * 2


def test_it_says_when_its_start_is_as_good(start, tmp_path, capsys):
    metrics = fine_tune(rows_about(range(10, 40)), start, tmp_path, lr=1e-9, epochs=1)
    assert metrics["after_auc"] == metrics["before_auc"]
    assert f"{start} is as good" in capsys.readouterr().out


def test_it_says_when_too_few_rows_are_held_out(start, tmp_path, capsys):
    assert "after_auc" not in fine_tune(rows_about(range(10, 15)), start, tmp_path, epochs=1)
    assert "too few to show" in capsys.readouterr().out


def test_a_development_table_takes_the_place_of_held_out_rows(start, tmp_path, capsys):
    fine_tune(rows_about(range(10, 14)), start, tmp_path, dev=rows_about(range(13, 19)), epochs=1)
    printed = capsys.readouterr().out
    assert "On 12 labels" in printed
    assert "2 of these rows share a source" in printed


def test_rows_of_one_label_are_refused(start, tmp_path):
    with pytest.raises(InputError, match="have 8 and 0"):
        fine_tune(rows_about(range(10, 20))[::2], start, tmp_path)


def test_rows_that_its_start_cannot_read_are_refused(start, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "allennlp_coverage.models.trained_checker.languages_read_by", lambda _: ["en"]
    )
    german = {"question": "Wann hat die Bank geschlossen, und warum ist das so?"}
    with pytest.raises(InputError, match=r"`multilingual`. Name it as `start`"):
        fine_tune([row | german for row in rows_about(range(10, 15))], start, tmp_path)


def test_other_coverage_keeps_the_weights_of_each_feature(tiny_deberta):
    adapter = Adapter.unpack(random_head(tiny_deberta).adapter)
    column = adapter.weights["late_coverage"][:, len(ROLES) + adapter.features.index("triple")]
    changed = adapter.with_features(["triple"]).with_features(["value", "triple"])
    expected = numpy.stack([0 * column, column], axis=1)
    numpy.testing.assert_array_equal(changed.weights["late_coverage"][:, len(ROLES) :], expected)


def division_of(rows, write):
    reader, table = DocumentsReader(hold_out=0.2), write(json.dumps(rows), "rows.json")
    division = reader.division(str(table))
    assert list(reader.read_rows(Part(str(table), "train"))) == division.kept
    assert len(list(reader.read_rows(Part(str(table), "test")))) == len(rows)
    return division


def test_rows_that_share_any_source_stay_together(write):
    sources = [f"This is the passage with the number {n}." for n in range(60)]
    rows = [
        {"source": sources[n + step : n + step + 2], "text": "Yes.", "supported": step}
        for n in range(0, 60, 3)
        for step in (0, 1)
    ]
    kept, held_out = (
        {source.text for row in part for source in row.document.sources}
        for part in division_of(rows, write)
    )
    assert (len(held_out), len(kept), kept & held_out) == (12, 48, set())


def test_rows_of_one_group_stay_together(write):
    rows = [row | {"group": n // 10} for n, row in enumerate(rows_about(range(25)))]
    assert len({row.cluster for row in division_of(rows, write).held_out}) == 1


def test_rows_about_one_source_are_divided_too(write):
    rows = [row | {"source": "It rained."} for row in rows_about(range(0, 50, 2))]
    assert len(division_of(rows, write).held_out) == 10
