"""Against the one-node Slurm that `make test-slurm` starts."""

import os
import subprocess
import time

import pytest

from tests.study.bench import wait_for

pytestmark = pytest.mark.skipif(
    "COVERAGE_TEST_SLURM" not in os.environ, reason="`make test-slurm` runs it"
)


def queue(field="%i"):
    return subprocess.check_output(["squeue", "--noheader", f"--format={field}"], text=True).split()


def test_a_killed_study_finds_its_jobs_again(bench):
    grid = [{"name": str(epochs), "config": bench.model(epochs)} for epochs in (1, 8)]
    bench.study["variants"][1] = {"name": "covered", "grid": grid}
    bench.study["slurm"] = {"partition": "test", "time": 30}
    with subprocess.Popen(bench.command("--slurm")) as study:
        try:
            wait_for(lambda: len(bench.stamps("jobs/slurm/*_submitted.pkl")) == 3)
        finally:
            study.kill()
    assert queue()

    subprocess.run(bench.command("--slurm"), check=True)

    # Three to train, and one for the grid's winner to answer the test set.
    assert len(bench.stamps("jobs/slurm/*_submitted.pkl")) == 4
    on_slurm = [each["scores"] for each in bench.results["variants"]]
    bench.out = bench.folder / "here"
    assert bench.run() == 0
    assert [each["scores"] for each in bench.results["variants"]] == on_slurm


def test_a_cancelled_job_is_a_failed_run_and_recovers(bench):
    bench.study["variants"] = [{"name": "plain", "config": bench.model(epochs=100)}]
    with subprocess.Popen(bench.command("--slurm")) as study:
        wait_for(lambda: bench.stamps("runs/*/metrics_epoch_2.json"))
        subprocess.run(["scancel", *queue()], check=True)
    assert study.returncode == 1
    (failure,) = bench.results["failures"]
    assert "Epoch 2/99" in (bench.out / failure["log"]).read_text()

    first_epoch = bench.stamps("runs/*/metrics_epoch_0.json")
    subprocess.run(bench.command("--slurm"), check=True)
    assert bench.stamps("runs/*/metrics_epoch_0.json") == first_epoch


def test_a_job_out_of_time_is_queued_again(bench):
    bench.study["slurm"] = {"time": "12:00:00", "max_num_timeout": 1}
    bench.study["variants"] = [{"name": "plain", "config": bench.model(epochs=100)}]
    with subprocess.Popen(bench.command("--slurm")) as study:
        wait_for(lambda: bench.stamps("runs/*/metrics_epoch_2.json"))
        (job,) = queue()
        subprocess.run(["scancel", "--signal=USR2", job], check=True)  # Slurm's warning.
        wait_for(lambda: queue("%T") == ["PENDING"])
        time.sleep(3)  # A node may refuse a job that starts again in the second of its end.
        subprocess.run(["scontrol", "update", f"JobId={job}", "StartTime=now"], check=True)
    assert study.returncode == 0
    assert "Recovering from prior training" in next(bench.out.glob("jobs/*.log")).read_text()


def test_a_wrong_option_is_refused(bench):
    for options, message in (({"partitoin": "x"}, "partitoin"), ({"partition": "x"}, "partition")):
        bench.study["slurm"] = options
        result = subprocess.run(bench.command("--slurm"), capture_output=True, text=True)
        assert result.returncode == 2
        assert message in result.stderr.split("error:", 1)[1]
