"""How the package starts a process of its own, and how many threads a process should run."""

import os
import sys
from pathlib import Path
from typing import Optional

# The program removes the working folder from the path, where Python would look first. It adds the
# package's own folder at the end, for a clone that is not installed.
_PROGRAM = (
    "import sys; sys.path[:] = [*filter(None, sys.path), {root!r}]; "
    "from {module} import main; main()"
)


def python_command(module: str, *arguments: str) -> list[str]:
    """A command that runs a module's `main`, and imports nothing from the working folder."""
    program = _PROGRAM.format(root=str(Path(__file__).parents[2]), module=module)
    # This option also reaches the processes that `multiprocessing` starts in turn.
    safe_path = ["-P"] if sys.version_info >= (3, 11) else []
    return [sys.executable, "-u", *safe_path, "-c", program, *arguments]


def usable_cores() -> int:
    """The cores that the process may use, given its affinity, its CPU quota and Slurm's grant."""
    import joblib  # It is slow to import, and most commands do without it.

    cores = joblib.cpu_count()
    granted = _count_in("SLURM_CPUS_PER_TASK")
    return min(cores, granted) if granted else cores


def thread_limit() -> Optional[int]:
    """
    The most threads to compute with, or None if the whole machine may be used.

    By themselves, torch and ONNX Runtime count the host's cores, whoever may use them.
    """
    if asked := _count_in("OMP_NUM_THREADS"):
        return asked
    cores = usable_cores()
    host_cores = os.cpu_count() or 1
    return cores if cores < host_cores else None


def _count_in(variable: str) -> Optional[int]:
    """The whole number that an environment variable holds, if it holds one."""
    text = os.environ.get(variable, "")
    return int(text) if text.isdecimal() else None
