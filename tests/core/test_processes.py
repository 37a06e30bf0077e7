"""What a process of ours may import, and how many threads it runs."""

import os
import subprocess

import joblib
import pytest

from allennlp_coverage.common.processes import python_command, thread_limit
from allennlp_coverage.study.launch import Launch

TRAP = "open('was_run', 'w').close()\nraise SystemExit(9)\n"


@pytest.fixture
def trapped(tmp_path, monkeypatch):
    """The working folder has files that are named like modules of Python's own."""
    for name in ("tokenize", "argparse", "linecache"):
        (tmp_path / f"{name}.py").write_text(TRAP)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_a_process_imports_nothing_from_the_working_folder(trapped):
    command = python_command("allennlp_coverage.commands.launcher", "--version")
    assert subprocess.check_output(command, text=True).startswith("allennlp-coverage ")
    assert not (trapped / "was_run").exists()


def test_nor_does_the_job_of_a_study(trapped, monkeypatch):
    monkeypatch.setattr("allennlp_coverage.study.launch.JOB_COMMAND", "--version")
    assert Launch(trapped / "job.json", [], {})() == 0
    assert not (trapped / "was_run").exists()


@pytest.mark.parametrize(
    ("cores", "variables", "expected"),
    [
        (64, {}, None),
        (4, {}, 4),
        (64, {"SLURM_CPUS_PER_TASK": "3"}, 3),
        (2, {"SLURM_CPUS_PER_TASK": "3"}, 2),
        (4, {"OMP_NUM_THREADS": "7"}, 7),
    ],
)
def test_the_threads_are_the_cores_that_may_be_used_of_64(cores, variables, expected, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(os, "environ", variables)
        patch.setattr(os, "cpu_count", lambda: 64)
        patch.setattr(joblib, "cpu_count", lambda: cores)
        found = thread_limit()
    assert found == expected
