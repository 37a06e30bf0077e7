"""The checkers that need no set-up: their heads, and the cache of their models' exports."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Optional

from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.installation import (
    CHECKERS,
    cache_folder,
    is_checker,
    require_allennlp,
)
from allennlp_coverage.common.processes import python_command
from allennlp_coverage.runtime.cache import cached_folder

HEADS = Path(__file__).parents[1] / "checking" / "heads"
# Raise it when an export would give other answers, so that cached ones are not used.
_RECIPE = 1
# Users have calibrated heads for this model, and run them on its export without torch.
_BASE_OF_STORED_HEADS = (
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli@6f5cf0a2b59cabb106aca4c287eed12e357e90eb"
)


def stored_head(name: str) -> Optional[Head]:
    """The head of a shipped checker or of a checker's file. None if `name` is neither."""
    if not is_checker(name):
        return None
    return Head.read(HEADS / f"{name}.json" if name in CHECKERS else Path(name).expanduser())


def pair_head() -> Head:
    """
    The head that is used with any inference model that a user names.

    It was fitted to just one such model, which is its own `model`.
    """
    return Head.read(HEADS / "pairs.json")


def network_of(head: Head) -> str:
    """
    The name that `load` takes for the model of a `head`.

    For a model that a release has shipped, that is its export, which is made on first use.
    """
    is_shipped = head.model in (_BASE_OF_STORED_HEADS, pair_head().model)
    can_export = sys.version_info >= (3, 11)
    return str(cached_export(head.model)) if is_shipped and can_export else head.model


def cached_export(model: str) -> Path:
    """The folder of a pretrained model's export, which is made on first use."""
    return cached_folder(f"{model}.{_RECIPE}", partial(_export, model))


def _export(model: str, folder: Path) -> None:
    """Exports a model in another process, so that this one need not load torch."""
    require_allennlp()
    print(f"Preparing {model} in {cache_folder()}. This is done once.", file=sys.stderr)
    done = subprocess.run(
        python_command("allennlp_coverage.commands.first_use", model, str(folder)),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        cause = done.stderr.rpartition("\nerror: ")[2].removeprefix("error: ").strip()[-1000:]
        raise InputError(f"{model} could not be prepared: {cause}")
