"""A bad study is refused, with its cause, before anything trains."""

import json
import shutil
from pathlib import Path

import pytest
from allennlp.common.params import with_overrides

from allennlp_coverage.study.folder import StudyFolder
from allennlp_coverage.study.loading import load_study
from tests.helpers import bidaf_config

MODEL = "variants.1.config."


def refusal(bench, capsys):
    assert bench.run() == 2
    assert not bench.jobs
    return capsys.readouterr().err


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": [1]}, "'seed' was unexpected). The keys are title,"),
        ({"seeds": 3}, "study.seeds: 3 is not of type 'array'"),
        ({"seeds": [1, 1]}, "non-unique"),
        ({"seeds": list(range(6000))}, "12,000 runs, and the limit is 10,000"),
        ({"baseline": "Plain"}, "A baseline must be one of ['plain', 'covered'], not 'Plain'"),
        ({"variants.1.name": "plain"}, "2 variants are named 'plain'"),
        ({"variants.1.name": "two\nlines"}, "A name is one line"),
        ({"variants.1.grid": [{"name": "a", "config": {}}]}, "either a `config` or a `grid`"),
        ({"variants.1.config": "absent.jsonnet"}, "covered: FileNotFoundError"),
        ({"variants.1.config": {}}, "covered: The config has no `dataset_reader`"),
        ({"variants.1.files": ["absent.py"]}, "absent.py, which does not exist"),
        ({"variants.1.predictor": "absent"}, "covered: 'absent' is not a registered name"),
        ({"variants.1.config": bidaf_config()}, "the study's `task` is 'nli'"),
        ({"metrics": ["f1"]}, "a metric must be one of ['accuracy', 'auc'"),
        ({"references": [{"name": "x", "scores": {"Test": {"accuracy": 80}}}]}, "are fractions"),
        ({"references": [{"name": "x", "scores": {"SNLI": {}}}]}, "not 'SNLI'"),
        ({"tests.0.path": "absent.tsv"}, "Test: FileNotFoundError"),
        ({"tests.0.reader": {"max_instances": 3}}, "not 'max_instances'"),
        ({MODEL + "train_data_path": "absent.tsv"}, "covered: FileNotFoundError"),
        ({MODEL + "model.droput": 0.1}, "droput"),
        ({MODEL + "trainer.optimizer.type": "adan"}, "adan"),
        ({MODEL + "data_loader.batch_sampler.size": 3}, "size"),
        ({MODEL + "validation_dataset_reader.max_tokens": 3}, "line 2: the premise"),
        ({MODEL + "validation_dataset_reader.numeric_labels": ["c", "n", "e"]}, "readers differ"),
        ({MODEL + "distributed": {"cuda_devices": list(range(99))}}, "It needs 99 GPUs"),
    ],
)
def test_the_cause_is_named(changes, message, bench, capsys):
    bench.study = with_overrides(bench.study, changes)
    assert message in refusal(bench, capsys)
    assert not bench.out.exists()


@pytest.mark.parametrize("name", ["train.tsv", "dev.tsv", "test.tsv"])
def test_the_last_row_of_each_file_is_checked(name, bench, capsys):
    lines = Path(bench.path(name)).read_text().splitlines()
    Path(bench.path(name)).write_text("\n".join([*lines, "a\tb\tperhaps\tc"]))
    assert f"{name}, line {len(lines) + 1}: unknown label" in refusal(bench, capsys)


@pytest.mark.parametrize("key", ["train_data_path", "validation_data_path", "test_data_path"])
def test_no_run_may_read_a_test_set(key, bench, capsys):
    copy = shutil.copy(bench.path("test.tsv"), bench.path("other name.tsv"))
    bench.study["variants"][1]["config"][key] = [bench.path("dev.tsv"), copy]
    assert f"Test: 90 of its 90 examples are in the {key} of covered" in refusal(bench, capsys)


def test_a_test_set_may_not_be_the_development_set(bench, capsys):
    bench.study["tests"][0]["path"] = bench.write_rows("part.tsv", slice(2, 42))
    assert "38 of its 40 examples are in the development set" in refusal(bench, capsys)
    bench.write_rows("part.tsv", slice(10, 50))
    assert bench.run() == 0
    assert bench.results["sets"][1]["count"] == 10  # The others have chosen the best epoch.


def test_splits_of_one_file_are_different_sets(bench, write):
    rows = [f"a {n},b,e,{split}" for n, split in enumerate(["train", "trial", "test"])]
    path = write("\n".join(["premise,hypothesis,label,split", *rows]))
    config = bench.model(train=path, dev=path, reader={"split": "train"})
    config["validation_dataset_reader"]["split"] = "trial"
    bench.study["variants"] = [{"name": "plain", "config": config}]
    bench.study["dev"]["path"] = path
    bench.study["tests"] = [{"name": "Test", "path": path, "reader": {"split": "TEST"}}]
    assert bench.run() == 0
    assert [each["count"] for each in bench.results["sets"]] == [1, 1]


def test_a_dry_run_lists_the_runs_and_writes_nothing(bench, capsys):
    assert bench.run("--dry-run", "-o", '{"seeds": [1, 2]}') == 0
    listed = [line.split("  (")[0] for line in capsys.readouterr().out.splitlines()]
    assert listed == [f"train   {name}, seed {n}" for name in ("plain", "covered") for n in (1, 2)]
    assert not bench.out.exists()


def test_a_config_as_windows_saves_it(bench, write):
    clean = load_study(bench.arguments()[1])
    saved = write("\ufeff" + json.dumps(bench.study, indent=1).replace("\n", "\r\n"))
    assert [cell.config for cell in load_study(saved).cells] == [c.config for c in clean.cells]


def test_another_folder_is_left_alone(bench, capsys):
    bench.out.mkdir()
    (bench.out / "report.md").write_text("mine")
    assert "is no study's folder" in refusal(bench, capsys)
    (bench.out / "study.json").write_text(json.dumps({"format_version": 3}))
    assert "has format 3" in refusal(bench, capsys)
    assert (bench.out / "report.md").read_text() == "mine"


def test_two_studies_cannot_share_a_folder(bench, capsys):
    with StudyFolder(bench.out).locked():
        assert "Another study is writing" in refusal(bench, capsys)
