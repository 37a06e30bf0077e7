"""How many threads to run. ONNX Runtime counts the host's cores, whoever may use them."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_GROUPS, _OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def num_threads() -> int:
    """0 leaves it to ONNX Runtime, where nothing restricts the process."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return int(asked)
    limits = list(_quotas())
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    if (granted := os.environ.get("SLURM_CPUS_PER_TASK", "")).isdecimal():
        limits.append(int(granted))
    return min((each for each in limits if each < (os.cpu_count() or 1)), default=0)


def _quotas() -> Iterator[int]:
    """The cores' worth of time that each of the process's control groups allows it."""
    lines = _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else []
    for _, controllers, path in (line.split(":", 2) for line in lines):
        group = Path(path.lstrip("/"))
        for folder in (_GROUPS / controllers / each for each in (group, *group.parents)):
            names = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
            with suppress(OSError, ValueError):  # No limit is written "max" or -1.
                text = " ".join((folder / name).read_text() for name in names)
                quota, period = map(int, text.split())
                if quota > 0:
                    yield math.ceil(quota / period)
