"""Jobs on this machine, or on a Slurm cluster through submitit."""

import getpass
import logging
import math
import os
import re
import subprocess
import time
from pathlib import Path
from typing import Any, Optional, Union

import torch
from more_itertools import unique_everseen

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.processes import usable_cores
from allennlp_coverage.configs import Config
from allennlp_coverage.fingerprints import key_of
from allennlp_coverage.study.job import Job
from allennlp_coverage.study.launch import Launch, thread_limits
from allennlp_coverage.study.plan import Cell, concerning, distributed_devices, num_processes


def visible_gpus() -> list[str]:
    """The GPUs that this process may use, as `CUDA_VISIBLE_DEVICES` names them."""
    count = torch.cuda.device_count()
    if named := os.environ.get("CUDA_VISIBLE_DEVICES"):
        return named.split(",")[:count]
    return [str(index) for index in range(count)]


class LocalRunner:
    """
    Runs each job in a process on this machine.

    There are `slots` places for a process: by default one for each GPU, or else for each core.
    The GPUs are dealt to the slots in turn, and the cores are divided evenly, unless the user has
    set `OMP_NUM_THREADS`. Each process imports the `packages`.
    """

    def __init__(self, packages: list[str], slots: Optional[int] = None) -> None:
        self._packages, self._gpus = packages, visible_gpus()
        cores = usable_cores()
        self._num_slots = slots or len(self._gpus) or cores
        self._threads = max(1, cores // self._num_slots)
        # By the run's key, its process and its slots.
        self._running: dict[str, tuple[subprocess.Popen[bytes], list[int]]] = {}

    def check(self, cell: Cell) -> None:
        """Refuses a cell that needs more GPUs than there are."""
        config = cell.config
        devices = distributed_devices(config) or [config["trainer"].get("cuda_device")]
        needed = sum(device is not None and device >= 0 for device in devices)
        usable = min(len(self._gpus), self._num_slots)
        if needed > usable:
            raise InputError(f"It needs {needed} GPUs, and the study has {usable}.")

    def try_start(self, job: Job) -> bool:
        """Starts a job, and returns True. Returns False if there is no room for it now."""
        slots = self._find_slots(num_processes(job.run.config))
        if slots is None:
            return False
        environment = {} if os.environ.get("OMP_NUM_THREADS") else thread_limits(self._threads)
        if self._gpus:
            gpus = dict.fromkeys(self._gpus[slot % len(self._gpus)] for slot in slots)
            environment["CUDA_VISIBLE_DEVICES"] = ",".join(gpus)
        process = Launch(job.save(), self._packages, environment).start()
        self._running[job.run.key] = process, slots
        return True

    def _find_slots(self, processes: int) -> Optional[list[int]]:
        """Free slots for a run of so many processes, or None if too few are free."""
        taken = {slot for _, slots in self._running.values() for slot in slots}
        free = [slot for slot in range(self._num_slots) if slot not in taken]
        wanted = min(processes, self._num_slots)
        if self._gpus:  # The processes of one run need different GPUs.
            wanted = min(wanted, len(self._gpus))
            free = list(unique_everseen(free, key=lambda slot: slot % len(self._gpus)))
        return free[:wanted] if len(free) >= wanted else None

    def active(self) -> set[str]:
        """The keys of the runs whose jobs have not ended."""
        for key, (process, _) in list(self._running.items()):
            if process.poll() is not None:
                process.communicate()  # Closes the pipe.
                del self._running[key]
        return set(self._running)

    def pause(self) -> None:
        time.sleep(0.3)

    def close(self) -> None:
        for process, _ in self._running.values():
            process.communicate()  # A job ends when its pipe closes.


logger = logging.getLogger(__name__)

# In minutes. It is the default time limit, since submitit's own is only five minutes.
_DAY = 24 * 60
_REQUEUES = 3
# The parameter in which submitit takes any further options of sbatch.
_EXTRA = "additional_parameters"
_SET_BY_THE_STUDY = ("job_name", "nodes", "ntasks_per_node")
_PAUSE_SECONDS = 5
_MAX_SILENT_SECONDS = 600


class SlurmRunner:
    """
    Submits each job to Slurm. `options` are the `slurm` object of the study in the folder `root`.

    A job is known by its name in `squeue`, so a later start finds the jobs of an earlier one.
    Its outcome is judged by its files, so accounting need not be on.
    """

    def __init__(self, packages: list[str], root: Path, options: Config) -> None:
        self._packages = packages
        self._root = root.resolve()
        self._options = dict(options)
        self._prefix = f"coverage-{key_of(str(self._root))[:8]}-"
        with concerning("slurm"):
            if fixed := [name for name in _SET_BY_THE_STUDY if name in options]:
                raise InputError(f"The study sets {', '.join(fixed)} itself.")
            extra = {key.replace("-", "_"): value for key, value in options.get(_EXTRA, {}).items()}
            # What the user has asked for, in either place.
            self._asked = options | extra
            # When the time is up, submitit computes with this parameter, so it must be minutes.
            self._options["time"] = _minutes(self._asked.get("time", _DAY))
            self._requeues = self._options.pop("max_num_timeout", _REQUEUES)
            if not isinstance(self._requeues, int) or self._requeues < 0:
                raise InputError("max_num_timeout must be a whole number, from 0.")
            self._executor({})  # This refuses parameters that submitit does not know.
            self._queued = self._ask_queue()
        self._last_answer = time.monotonic()

    def check(self, cell: Cell) -> None:
        """Checks nothing, since only Slurm knows what its nodes have."""

    def try_start(self, job: Job) -> bool:
        """Submits a job. There is always room in the queue."""
        processes = num_processes(job.run.config)
        parameters: Config = {"job_name": self._prefix + job.run.key}
        threads = self._asked.get("cpus_per_gpu")
        # sbatch refuses cpus_per_task beside cpus_per_gpu.
        if not threads:
            cpus = int(self._asked.get("cpus_per_task") or processes)
            parameters["cpus_per_task"] = cpus
            threads = max(cpus // processes, 1)
        launch = Launch(job.save().resolve(), self._packages, thread_limits(threads))
        with concerning(f"{job.run.label} was not submitted"):
            self._executor(parameters).submit(launch)
        self._queued.add(job.run.key)
        return True

    def active(self) -> set[str]:
        return set(self._queued)

    def pause(self) -> None:
        """Waits, and then reads the queue. Only a lasting failure of `squeue` is an error."""
        time.sleep(_PAUSE_SECONDS)
        try:
            self._queued = self._ask_queue()
            self._last_answer = time.monotonic()
        except InputError as error:
            if time.monotonic() - self._last_answer > _MAX_SILENT_SECONDS:
                raise
            logger.warning("%s", error)

    def close(self) -> None:
        """Leaves the jobs running, since the command may be on a login node that closes."""
        if self._queued:
            logger.warning("Slurm's jobs go on; their names start with %s", self._prefix)

    def _executor(self, job_parameters: Config) -> Any:
        import submitit  # Its import reconfigures logging.

        executor = submitit.SlurmExecutor(self._root / "jobs" / "slurm", self._requeues)
        parameters = {"stderr_to_stdout": True} | self._options | job_parameters
        executor.update_parameters(**parameters)
        return executor

    def _ask_queue(self) -> set[str]:
        """The keys of this study's runs that Slurm has waiting or running."""
        command = ["squeue", "--all", "--noheader", "--format=%j", "--user", getpass.getuser()]
        answer = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if answer.returncode:
            raise InputError(f"squeue failed: {answer.stderr.strip()}")
        names = answer.stdout.split()
        return {name.removeprefix(self._prefix) for name in names if name.startswith(self._prefix)}


Runner = Union[LocalRunner, SlurmRunner]


def _minutes(limit: object) -> int:
    """A limit in minutes, rounded up. Slurm writes M, M:S, H:M:S, D-H, D-H:M or D-H:M:S."""
    match = re.fullmatch(r"(?:(?P<days>\d+)-)?(?P<clock>\d+(?::\d+){0,2})", str(limit).strip())
    if not match:
        raise InputError(
            f"time must be whole minutes, or a time such as '12:00:00' or '2-00', not {limit!r}."
        )
    parts = [int(part) for part in match["clock"].split(":")]
    starts_with_hours = match["days"] is not None or len(parts) == 3
    units = (3600, 60, 1) if starts_with_hours else (60, 1)
    seconds = sum(part * unit for part, unit in zip(parts, units, strict=False))
    return int(match["days"] or 0) * _DAY + math.ceil(seconds / 60)
