"""The checkers that need no set-up: their heads, and the cache of their models' exports."""

import re
import subprocess
import sys
from pathlib import Path
from typing import Optional

from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.installation import CHECKERS, cache_folder, is_checker, is_export

HEADS = Path(__file__).parents[1] / "checking" / "heads"
# Raise it when an export would give other answers, so that cached ones are not used.
_RECIPE = 1


def stored_head(name: str) -> Optional[Head]:
    if not is_checker(name):
        return None
    return Head.read(HEADS / f"{name}.json" if name in CHECKERS else Path(name).expanduser())


def default_head() -> Head:
    return Head.read(HEADS / f"{CHECKERS[0]}.json")


def network_of(head: Head) -> str:
    """What `load` takes. The model of a shipped checker is exported on its first use."""
    is_shipped = any(Head.read(each).model == head.model for each in HEADS.glob("*.json"))
    can_export = sys.version_info >= (3, 11)
    return str(cached_export(head.model)) if is_shipped and can_export else head.model


def cached_export(model: str) -> Path:
    """Another process exports it, so that this one is spared torch and its memory."""
    root = cache_folder()
    folder = root / "{}.{}".format(re.sub(r"[^\w.@-]", "--", model), _RECIPE)
    if is_export(folder):
        return folder
    from filelock import FileLock

    root.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not is_export(folder):
            print(f"Preparing {model} in {root}. This is done once.", file=sys.stderr)
            command = [sys.executable, "-m", "allennlp_coverage", "export", model, "--int8"]
            done = subprocess.run(
                [*command, "--output-folder", str(folder)],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
            )
            if done.returncode:
                cause = done.stderr.rpartition("error: ")[2].strip()[-1000:]
                raise InputError(f"{model} could not be prepared: {cause}")
    return folder
