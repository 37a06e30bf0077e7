"""Nothing is lost, repeated or mixed up."""

import os
import subprocess
from pathlib import Path
from typing import ClassVar

import torch
from allennlp.common.util import SigTermReceived
from allennlp.training import TrainerCallback
from filelock import FileLock

from allennlp_coverage.fingerprints import fingerprint_files, key_of
from allennlp_coverage.study.plan import Cell, Run
from tests.helpers import train, weights_of
from tests.study.bench import wait_for


@TrainerCallback.register("mishap")
class Mishap(TrainerCallback):
    """Does what a test has planned for a seed, at the end of the second epoch."""

    planned: ClassVar = {}

    def on_epoch(self, trainer, metrics, epoch, **kwargs):
        if epoch == 1 and torch.initial_seed() in self.planned:
            self.planned.pop(torch.initial_seed())()


def with_mishap(bench, seed, action):
    config = bench.model(epochs=3)
    config["trainer"]["callbacks"] = ["mishap"]
    bench.study["variants"][1]["config"] = config
    Mishap.planned = {seed: action}
    return config


def raising(error):
    def action():
        raise error

    return action


def assert_unbroken(archive, config, folder):
    expected = weights_of(train(config, folder / "unbroken", config["trainer"]["num_epochs"]))
    torch.testing.assert_close(weights_of(archive), expected, rtol=0, atol=0)


def test_only_new_work_is_done(bench):
    assert bench.run() == 0
    archives, results = bench.stamps(), bench.results
    assert (bench.run(), bench.jobs, bench.results) == (0, [], results)

    bench.study["variants"][1]["name"] = "renamed"
    bench.study["variants"].append({"name": "twin", "config": bench.model(seed=9)})
    assert (bench.run(), bench.jobs) == (0, [])

    bench.study["seeds"] = [1, 2]
    bench.study["tests"].append({"name": "New", "path": bench.write_rows("new", slice(50, 60))})
    assert bench.run() == 0
    assert bench.jobs == [
        *((f"{name}, seed 1", ["New"]) for name in ("plain", "renamed")),
        *((f"{name}, seed 2", ["Dev", "Test", "New"]) for name in ("plain", "renamed")),
    ]
    assert archives.items() < bench.stamps().items()


def test_a_changed_config_or_file_is_noticed(bench, capsys):
    assert bench.run() == 0
    archives, first = bench.stamps(), bench.results

    bench.study["variants"][1]["config"]["model"]["dropout"] = 0.3
    assert (bench.run(), bench.jobs) == (0, [("covered, seed 1", ["Dev", "Test"])])
    assert "covered has changed (model.dropout)" in capsys.readouterr().err
    assert bench.run_folder("covered") / "model.tar.gz" not in archives

    bench.study["variants"][1]["config"] = bench.model()
    assert (bench.run(), bench.jobs, bench.results) == (0, [], first)

    bench.write_rows("test.tsv", slice(100, 120))
    assert bench.run() == 0
    assert [sets for _, sets in bench.jobs] == [["Test"], ["Test"]]
    assert "Test has changed" in capsys.readouterr().err

    # The same size and time: only the content tells.
    path = Path(bench.path("train.tsv"))
    before = path.stat()
    path.write_text(path.read_text().replace("The ", "Our ", 1))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (bench.run(), len(bench.jobs)) == (0, 2)
    assert f"plain has changed ({path})" in capsys.readouterr().err
    assert archives.items() < bench.stamps().items()


def test_a_file_that_changes_during_training_gives_no_result(bench):
    with_mishap(bench, 1, lambda: bench.write_rows("train.tsv", slice(200, 300)))
    assert bench.run() == 1
    assert "train.tsv has changed since" in bench.results["failures"][0]["cause"]
    assert not bench.run_folder("covered").exists()


def test_a_failed_run_is_named_and_the_rest_go_on(bench, capsys):
    bench.study["seeds"] = [1, 2]
    with_mishap(bench, 1, raising(ValueError("nan loss encountered")))
    assert bench.run() == 1
    (failure,) = bench.results["failures"]
    assert (failure["run"], failure["cause"]) == (
        "covered, seed 1",
        "ValueError: nan loss encountered",
    )
    assert str(bench.out / failure["log"]) in capsys.readouterr().out
    assert [bench.variant(name)["seeds"] for name in ("plain", "covered")] == [[1, 2], [2]]
    assert "The study is incomplete" in (bench.out / "report.html").read_text()

    assert (bench.run(), bench.jobs) == (0, [("covered, seed 1", ["Dev", "Test"])])
    assert bench.results["failures"] == []


def test_the_archive_of_an_interrupted_run_is_not_its_result(bench):
    config = with_mishap(bench, 1, raising(SigTermReceived()))
    config["trainer"]["validation_metric"] = "-loss"
    assert bench.run() == 1
    archive = bench.run_folder("covered") / "model.tar.gz"
    assert archive.exists()
    (archive.parent / "config.json").write_text('{"cut sho')
    assert bench.run() == 0
    assert_unbroken(archive, config, bench.folder)


def test_a_kill_around_the_archive(bench):
    del bench.study["variants"][1]
    assert bench.run() == 0
    results, archive = bench.results, bench.run_folder("plain") / "model.tar.gz"
    for missing_bytes in (0, 3, 5000):
        os.truncate(archive, archive.stat().st_size - missing_bytes)
        for path in archive.parent.glob("predictions/*"):
            path.unlink()
        archives, weights = bench.stamps(), bench.stamps("runs/*/*.th")
        assert (bench.run(), bench.results) == (0, results)
        assert bench.stamps("runs/*/*.th") == weights
        assert (bench.stamps() == archives) == (not missing_bytes)


def test_sigkill_and_the_same_command(bench):
    config = bench.model(epochs=40)
    config["trainer"]["validation_metric"] = "-loss"
    bench.study |= {"variants": [{"name": "covered", "config": config}], "baseline": "covered"}
    with subprocess.Popen(bench.command("--jobs", "2")) as study:
        try:
            wait_for(lambda: bench.stamps("runs/covered-*/metrics_epoch_3.json"))
            assert bench.run() == 2  # The folder is taken.
        finally:
            study.kill()
    for lock in bench.out.glob("jobs/*.lock"):
        with FileLock(lock, timeout=30):  # The jobs have died with it.
            pass
    assert not bench.stamps("runs/covered-*/model.tar.gz")
    first_epoch = bench.stamps("runs/covered-*/metrics_epoch_0.json")

    assert bench.run() == 0

    assert bench.stamps("runs/covered-*/metrics_epoch_0.json") == first_epoch
    assert_unbroken(bench.run_folder("covered") / "model.tar.gz", config, bench.folder)


def test_which_strings_are_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "embeddings").mkdir()
    names = ["embeddings/a", "train", "shard1", "shard2", "v.zip", "w.zip", "words.txt", "x[1]"]
    for name in names:
        (tmp_path / name).write_text(name)
    assert fingerprint_files({"layer": "embeddings", "parts": ["train"], "regex": "*.txt"}) == {}
    assert fingerprint_files({"cache_dir": "embeddings", "log_file": "words.txt"}) == {}
    config = {
        "train_data_path": {"one": "shard*", "other": ["train", "x[1]"]},
        "model": {"vectors": "v.zip!v.txt", "pretrained_file": "(w.zip)#w", "own": "words.txt"},
        "vocabulary": {"directory": "embeddings"},
    }
    assert sorted(fingerprint_files(config)) == sorted(names)


def test_the_keys_of_stored_folders_never_change():
    assert key_of({"b": [1.5, None], "a": "é"}) == "be94d3921aebe4cd"
    assert Run(Cell("x", None, {"model": {}}, {"f": "0"}, None), 7).key == "a4594b83214d20f8"
