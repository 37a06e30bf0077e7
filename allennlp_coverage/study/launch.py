"""A job's process, which lives no longer than the process that started it."""

import os
import signal
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path

from allennlp_coverage.common.processes import python_command

JOB_COMMAND = "study-job"


@dataclass(frozen=True)
class Launch:
    """
    What it takes to start a job's process.

    Slurm's nodes unpickle this and call it, so its module imports nothing heavy.
    """

    job_file: Path
    packages: list[str]
    environment: dict[str, str]

    def start(self) -> "subprocess.Popen[bytes]":
        job = os.path.abspath(self.job_file)
        command = python_command("allennlp_coverage.commands.launcher", JOB_COMMAND, job)
        command += [f"--include-package={package}" for package in self.packages]
        with self.job_file.with_suffix(".log").open("ab") as log:
            return subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env=os.environ | self.environment,
                start_new_session=True,
            )

    def __call__(self) -> int:
        with self.start() as process:
            return process.wait()

    def checkpoint(self) -> object:
        """Queues the job again. submitit calls this when the time is up, and the run recovers."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self)


def end_with_parent() -> None:
    """Makes a job's process die, with its own children, when the pipe from its parent closes."""

    def watch() -> None:
        os.read(0, 1)
        os.killpg(os.getpid(), signal.SIGKILL)

    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # AllenNLP's handler would archive half a run.
    threading.Thread(target=watch, daemon=True).start()


def thread_limits(threads: int) -> dict[str, str]:
    """The environment variables that keep a process to so many threads."""
    return dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS"), str(threads))
