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

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.processes import usable_cores
from allennlp_coverage.configs import Config
from allennlp_coverage.fingerprints import key_of
from allennlp_coverage.study.job import Job
from allennlp_coverage.study.launch import Launch, thread_limits
from allennlp_coverage.study.plan import Cell, concerning, num_processes


def visible_gpus() -> list[str]:
    count = torch.cuda.device_count()
    named = os.environ.get("CUDA_VISIBLE_DEVICES")
    return named.split(",")[:count] if named else [str(index) for index in range(count)]


class LocalRunner:
    """
    There are `slots` places for a process: by default one for each GPU, or else for each core.
    The GPUs are dealt to the slots in turn, and the cores are divided evenly, unless the user has
    set `OMP_NUM_THREADS`.
    """

    def __init__(self, packages: list[str], slots: Optional[int] = None) -> None:
        self._packages, self._gpus = packages, visible_gpus()
        cores = usable_cores()
        self._num_slots = slots or len(self._gpus) or cores
        self._threads = max(1, cores // self._num_slots)
        # By the run's key, its process and its slots.
        self._running: dict[str, tuple[subprocess.Popen[bytes], list[int]]] = {}

    def check(self, cell: Cell) -> None:
        config = cell.config
        devices = (config.get("distributed") or {}).get("cuda_devices")
        devices = devices or [config["trainer"].get("cuda_device")]
        needed = sum(device is not None and device >= 0 for device in devices)
        usable = min(len(self._gpus), self._num_slots)
        if needed > usable:
            raise InputError(f"It needs {needed} GPUs, and the study has {usable}.")

    def try_start(self, job: Job) -> bool:
        """False if there is no room for it now."""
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
        taken = {slot for _, slots in self._running.values() for slot in slots}
        free = [slot for slot in range(self._num_slots) if slot not in taken]
        wanted = min(processes, self._num_slots, len(self._gpus) or processes)
        if self._gpus:  # The processes of one run need different GPUs.
            free = sorted({slot % len(self._gpus): slot for slot in reversed(free)}.values())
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

_DAY = 24 * 60  # submitit's own limit is five minutes.
_REQUEUES = 3
_EXTRA = "additional_parameters"
_OURS = ("job_name", "nodes", "ntasks_per_node")
_PAUSE_SECONDS = 5
_MAX_SILENT_SECONDS = 600


class SlurmRunner:
    """
    A job is known by its name in `squeue`, so a later start finds the jobs of an earlier one.
    Its outcome is judged by its files, so accounting need not be on.
    """

    def __init__(self, packages: list[str], root: Path, options: Config) -> None:
        self._packages, self._root, self._options = packages, root.resolve(), dict(options)
        self._prefix = f"coverage-{key_of(str(self._root))[:8]}-"
        with concerning("slurm"):
            if fixed := [name for name in _OURS if name in options]:
                raise InputError(f"The study sets {', '.join(fixed)} itself.")
            # submitit computes with the time limit when it is reached, and knows only this one.
            extra = {key.replace("-", "_"): value for key, value in options.get(_EXTRA, {}).items()}
            self._options["time"] = _minutes(extra.get("time", options.get("time", _DAY)))
            self._requeues = self._options.pop("max_num_timeout", _REQUEUES)
            if not isinstance(self._requeues, int) or self._requeues < 0:
                raise InputError("max_num_timeout must be a whole number, from 0.")
            self._asked = options | extra
            self._executor({})
            self._queued = self._ask_queue()
        self._last_answer = time.monotonic()

    def check(self, cell: Cell) -> None:
        """Only Slurm knows what its nodes have."""

    def try_start(self, job: Job) -> bool:
        processes = num_processes(job.run.config)
        own: Config = {"job_name": self._prefix + job.run.key}
        threads = self._asked.get("cpus_per_gpu")
        # sbatch refuses cpus_per_task beside cpus_per_gpu.
        if not threads:
            own["cpus_per_task"] = int(self._asked.get("cpus_per_task") or processes)
            threads = own["cpus_per_task"] // processes or 1
        launch = Launch(job.save().resolve(), self._packages, thread_limits(threads))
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
        except InputError as error:
            if time.monotonic() - self._last_answer > _MAX_SILENT_SECONDS:
                raise
            logger.warning("%s", error)

    def close(self) -> None:
        """Jobs outlive the command, which may run on a login node that closes."""
        if self._queued:
            logger.warning("Slurm's jobs go on; their names start with %s", self._prefix)

    def _executor(self, own: Config) -> Any:
        import submitit  # Its import reconfigures logging.

        executor = submitit.SlurmExecutor(self._root / "jobs" / "slurm", self._requeues)
        executor.update_parameters(**{"stderr_to_stdout": True} | self._options | own)
        return executor

    def _ask_queue(self) -> set[str]:
        command = ["squeue", "--all", "--noheader", "--format=%j", "--user", getpass.getuser()]
        answer = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if answer.returncode:
            raise InputError(f"squeue failed: {answer.stderr.strip()}")
        names = answer.stdout.split()
        return {name.removeprefix(self._prefix) for name in names if name.startswith(self._prefix)}


Runner = Union[LocalRunner, SlurmRunner]


def _minutes(limit: object) -> int:
    """Slurm's forms are M, M:S, H:M:S, D-H, D-H:M and D-H:M:S. It rounds up to minutes too."""
    if not (found := re.fullmatch(r"(?:(\d+)-)?(\d+(?::\d+){0,2})", str(limit).strip())):
        raise InputError(
            f"time must be whole minutes, or a time such as '12:00:00' or '2-00', not {limit!r}."
        )
    parts = list(map(int, found[2].split(":")))
    seconds = (3600, 60, 1) if found[1] or len(parts) == 3 else (60, 1)
    total = sum(part * unit for part, unit in zip(parts, seconds, strict=False))
    return int(found[1] or 0) * _DAY + math.ceil(total / 60)
