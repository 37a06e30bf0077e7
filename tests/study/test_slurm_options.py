"""What a study asks of Slurm, with stand-ins for its programs."""

import os
import pickle

import pytest

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.study.folder import StudyFolder
from allennlp_coverage.study.loading import load_study
from allennlp_coverage.study.runners import SlurmRunner
from allennlp_coverage.study.schedule import Schedule

pytestmark = pytest.mark.filterwarnings("ignore:.*cpus_per_gpu")


@pytest.fixture
def submit(bench, monkeypatch):
    """Submits one job. Returns its script, and what its node would unpickle."""
    for name, output in (("srun", ""), ("squeue", ""), ("sbatch", "Submitted batch job 7")):
        (bench.folder / name).write_text(f"#!/bin/sh\necho {output}\n")
        (bench.folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{bench.folder}{os.pathsep}{os.environ['PATH']}")

    def submit(**options):
        study, folder = load_study(bench.arguments()[1]), StudyFolder(bench.out)
        with folder.locked():
            folder.begin(study)
        job, *_ = Schedule(study, folder).jobs_left().values()
        SlurmRunner([], bench.out, options).try_start(job)
        files = bench.out / "jobs" / "slurm"
        submitted = pickle.loads((files / "7_submitted.pkl").read_bytes())
        return (files / "7_submission.sh").read_text(), submitted

    return submit


@pytest.mark.parametrize(
    ("time", "minutes"),
    [(90, 90), ("90", 90), ("30:01", 31), ("12:00:00", 720), ("2-1", 2940), ("1-0:30", 1470)],
)
def test_a_time_limit_reaches_submitit_in_minutes(submit, time, minutes):
    script, submitted = submit(time=time)
    assert f"--time={minutes}\n" in script
    assert submitted._timeout_min == minutes


def test_a_time_that_slurm_would_not_take(submit):
    with pytest.raises(InputError, match="time must be whole minutes"):
        submit(time="12h")


@pytest.mark.parametrize(
    "options", [{"cpus_per_gpu": 4}, {"additional_parameters": {"cpus-per-gpu": 4}}]
)
def test_cores_are_asked_for_in_one_way(submit, options):
    script, submitted = submit(**options)
    assert "--cpus-per-gpu=4" in script
    assert "--cpus-per-task" not in script
    assert submitted.function.environment["OMP_NUM_THREADS"] == "4"


def test_how_often_a_job_is_queued_again(submit):
    script, submitted = submit(max_num_timeout=7)
    assert submitted._timeout_countdown == 7
    assert "--cpus-per-task=1" in script
