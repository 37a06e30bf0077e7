"""Jobs on this machine, sharing its cores or GPUs."""

import os
import subprocess
import time
from typing import NamedTuple, Optional

import joblib
import torch
from allennlp.common.checks import ConfigurationError

from allennlp_coverage.study.execution.job import Job
from allennlp_coverage.study.launch import Launch, thread_limits
from allennlp_coverage.study.planning.plan import Cell, num_processes


class _Running(NamedTuple):
    process: "subprocess.Popen[bytes]"
    slots: list[int]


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
        cores = joblib.cpu_count()
        self._num_slots = slots or len(self._gpus) or cores
        self._threads = max(1, cores // self._num_slots)
        self._running: dict[str, _Running] = {}

    def check(self, cell: Cell) -> None:
        config = cell.config
        devices = (config.get("distributed") or {}).get("cuda_devices")
        devices = devices or [config["trainer"].get("cuda_device")]
        needed = sum(device is not None and device >= 0 for device in devices)
        if needed > (usable := min(len(self._gpus), self._num_slots)):
            raise ConfigurationError(f"It needs {needed} GPUs, and the study has {usable}.")

    def try_start(self, job: Job) -> bool:
        slots = self._find_slots(num_processes(job.run.config))
        if slots is None:
            return False
        environment = {} if os.environ.get("OMP_NUM_THREADS") else thread_limits(self._threads)
        if self._gpus:
            gpus = dict.fromkeys(self._gpus[slot % len(self._gpus)] for slot in slots)
            environment["CUDA_VISIBLE_DEVICES"] = ",".join(gpus)
        process = Launch(job.save(), self._packages, environment).start()
        self._running[job.run.key] = _Running(process, slots)
        return True

    def _find_slots(self, processes: int) -> Optional[list[int]]:
        taken = {slot for each in self._running.values() for slot in each.slots}
        free = [slot for slot in range(self._num_slots) if slot not in taken]
        wanted = min(processes, self._num_slots, len(self._gpus) or processes)
        if self._gpus:  # The processes of one run need different GPUs.
            free = sorted({slot % len(self._gpus): slot for slot in reversed(free)}.values())
        return free[:wanted] if len(free) >= wanted else None

    def active(self) -> set[str]:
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
        self._running.clear()
