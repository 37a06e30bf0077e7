"""Real processes on this machine."""

from unittest import mock

import pytest

from allennlp_coverage.study import runners as local
from tests.helpers import allennlp, evaluate


def test_a_distributed_run_is_scored_in_one_process(bench):
    config = bench.model(dev=bench.write_rows("dev.tsv", slice(0, 129)))
    config["distributed"] = {"cuda_devices": [-1, -1]}
    bench.study |= {"variants": [{"name": "plain", "config": config}], "tests": []}
    allennlp(*bench.arguments())
    folder = bench.run_folder("plain")
    assert (folder / "out_worker1.log").exists()
    expected = evaluate(folder / "model.tar.gz", bench.path("dev.tsv"), bench.folder)
    assert expected["count"] == bench.results["sets"][0]["count"] == 129
    assert bench.variant("plain")["scores"]["Dev"]["accuracy"]["mean"] == expected["accuracy"]


@pytest.mark.parametrize(
    ("gpus", "slots", "processes", "expected"),
    [
        ([], None, [1, 2, 2, 1, 1], [(None, "1"), (None, "1"), None, (None, "1"), None]),
        ([], 1, [2, 1], [(None, "4"), None]),
        (["3", "5"], None, [1, 2, 1, 1], [("3", "2"), None, ("5", "2"), None]),
        (["3", "5"], 4, [1, 2, 2, 1], [("3", "1"), ("5,3", "1"), None, ("5", "1")]),
    ],
)
def test_jobs_share_the_cores_and_gpus(gpus, slots, processes, expected, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    with (
        mock.patch.object(local, "visible_gpus", return_value=gpus),
        mock.patch.object(local, "usable_cores", return_value=4),
        mock.patch.object(local, "Launch") as launch,
    ):
        runner, given = local.LocalRunner([], slots), []
        for count in processes:
            job = mock.Mock()
            job.run.config = {"distributed": {"cuda_devices": list(range(count))}}
            if runner.try_start(job):
                environment = launch.call_args.args[2]
                given.append(
                    (environment.get("CUDA_VISIBLE_DEVICES"), environment["OMP_NUM_THREADS"])
                )
            else:
                given.append(None)
    assert given == expected


def test_the_users_own_limit_on_threads_stands(monkeypatch, tmp_path):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    job = mock.Mock()
    job.run.config = {}
    job.save.return_value = tmp_path / "job.json"
    with (
        mock.patch.object(local, "usable_cores", return_value=8),
        mock.patch("subprocess.Popen") as popen,
    ):
        local.LocalRunner([], 1).try_start(job)
    environment = popen.call_args.kwargs["env"]
    assert environment["OMP_NUM_THREADS"] == "3"
    assert environment.get("MKL_NUM_THREADS") != "8"
