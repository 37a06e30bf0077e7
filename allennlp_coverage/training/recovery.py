"""Lets `--recover` start from whatever a kill or a full disk has left of a run's folder."""

import json
import logging
import shutil
from pathlib import Path
from typing import Any

from allennlp.common import Params
from allennlp.training import util

from allennlp_coverage.training.whole_files import write_whole

logger = logging.getLogger(__name__)

_stock = util.create_serialization_dir


def create_serialization_dir(
    params: Params, serialization_dir: Any, recover: bool, force: bool
) -> None:
    """AllenNLP's function of this name, with repairs for a run whose checkpointer is ours."""
    if force or not recover or not is_resumable(params):
        return _stock(params, serialization_dir, recover, force)

    folder, whole = Path(serialization_dir), json.dumps(params.as_ordered_dict(), indent=4)
    saved = folder / "config.json"
    if not folder.exists() or not any(folder.iterdir()):
        logger.warning("There is nothing to recover in %s, so training starts.", folder)
        folder.mkdir(parents=True, exist_ok=True)
        write_whole(saved, whole)
    # Every start rewrites the config and the vocabulary in place.
    elif saved.exists() and whole.startswith(text := saved.read_text()) and text != whole:
        logger.warning("%s was cut short, and is written again from the given config.", saved)
        write_whole(saved, whole)
    _stock(params, serialization_dir, recover, force)
    if "distributed" in params:  # A single process makes the vocabulary again by itself.
        shutil.rmtree(folder / "vocabulary", ignore_errors=True)
        util.make_vocab_from_params(params.duplicate(), folder)
    return None


def is_resumable(params: Params) -> bool:
    flat = params.as_flat_dict()
    return "resumable" in (flat.get("trainer.checkpointer.type"), flat.get("trainer.checkpointer"))


# `allennlp train` is chosen before any plugin loads, so it cannot be registered anew.
util.create_serialization_dir = create_serialization_dir
