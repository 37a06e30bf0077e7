"""How the package starts a process of its own, and how many threads a process should run."""

import os
import sys
from pathlib import Path
from typing import Optional

# Python would look for every module in the working folder first. The package's own folder comes
# last, for a clone that is not installed.
_PROGRAM = (
    "import sys; sys.path[:] = [*filter(None, sys.path), {root!r}]; "
    "from {module} import main; main()"
)


def python_command(module: str, *arguments: str) -> list[str]:
    """Runs the function `main` of a module, and imports nothing from the working folder."""
    program = _PROGRAM.format(root=str(Path(__file__).parents[2]), module=module)
    # This option also reaches the processes that `multiprocessing` starts in turn.
    safe_path = ["-P"] if sys.version_info >= (3, 11) else []
    return [sys.executable, "-u", *safe_path, "-c", program, *arguments]


def usable_cores() -> int:
    """The cores that the process may use, given its affinity, its CPU quota and Slurm's grant."""
    try:
        from joblib import cpu_count
    except ImportError:  # The small environment of an earlier release's export lacks it.
        cores = os.cpu_count() or 1
    else:
        cores = cpu_count()
    granted = os.environ.get("SLURM_CPUS_PER_TASK", "")
    return min(cores, int(granted) or cores) if granted.isdecimal() else cores


def thread_limit() -> Optional[int]:
    """
    The most threads to compute with, or None if the whole machine may be used.

    By themselves, torch and ONNX Runtime count the host's cores, whoever may use them.
    """
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdecimal() and int(asked):
        return int(asked)
    cores = usable_cores()
    return cores if cores < (os.cpu_count() or 1) else None
