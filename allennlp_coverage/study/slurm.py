"""Jobs on a Slurm cluster, through submitit."""

import getpass
import logging
import subprocess
import time
from pathlib import Path
from typing import Any

from allennlp.common.checks import ConfigurationError

from allennlp_coverage.study.fingerprints import key_of
from allennlp_coverage.study.job import Job
from allennlp_coverage.study.launch import Launch, thread_limits
from allennlp_coverage.study.loading import concerning
from allennlp_coverage.study.plan import Cell, num_processes

logger = logging.getLogger(__name__)

_DEFAULTS = {"time": 24 * 60, "stderr_to_stdout": True}  # submitit's own limit is five minutes.
_OURS = ("job_name", "nodes", "ntasks_per_node")
_PAUSE_SECONDS = 5
_MAX_SILENT_SECONDS = 600


class SlurmRunner:
    """
    A job is known by its name in `squeue`, so a later start finds the jobs of an earlier one.
    Its outcome is judged by its files, so accounting need not be on.
    """

    def __init__(self, packages: list[str], root: Path, options: dict[str, Any]) -> None:
        self._packages, self._root, self._options = packages, root.resolve(), options
        self._prefix = f"coverage-{key_of(str(self._root))[:8]}-"
        with concerning("slurm"):
            if fixed := [name for name in _OURS if name in options]:
                raise ConfigurationError(f"The study sets {', '.join(fixed)} itself.")
            self._executor({})
            self._queued = self._ask_queue()
        self._last_answer = time.monotonic()

    def check(self, cell: Cell) -> None:
        """Only Slurm knows what its nodes have."""

    def try_start(self, job: Job) -> bool:
        processes = num_processes(job.run.config)
        cpus = self._options.get("cpus_per_task", processes)
        own = {"job_name": self._prefix + job.run.key, "cpus_per_task": cpus}
        launch = Launch(job.save().resolve(), self._packages, thread_limits(cpus // processes or 1))
        with concerning(f"{job.run.label} was not submitted"):
            self._executor(own).submit(launch)
        self._queued.add(job.run.key)
        return True

    def active(self) -> set[str]:
        return set(self._queued)

    def pause(self) -> None:
        time.sleep(_PAUSE_SECONDS)
        try:
            self._queued, self._last_answer = self._ask_queue(), time.monotonic()
        except ConfigurationError as error:
            if time.monotonic() - self._last_answer > _MAX_SILENT_SECONDS:
                raise
            logger.warning("%s", error)

    def close(self) -> None:
        """Jobs outlive the command, which may run on a login node that closes."""
        if self._queued:
            logger.warning("Slurm's jobs go on; their names start with %s", self._prefix)

    def _executor(self, own: dict[str, Any]) -> Any:
        import submitit  # Its import reconfigures logging.

        executor = submitit.SlurmExecutor(self._root / "jobs" / "slurm")
        executor.update_parameters(**_DEFAULTS | self._options | own)
        return executor

    def _ask_queue(self) -> set[str]:
        command = ["squeue", "--all", "--noheader", "--format=%j", "--user", getpass.getuser()]
        answer = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if answer.returncode:
            raise ConfigurationError(f"squeue failed: {answer.stderr.strip()}")
        names = answer.stdout.split()
        return {name.removeprefix(self._prefix) for name in names if name.startswith(self._prefix)}
