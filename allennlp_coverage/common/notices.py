"""Warnings, which change no result, and AllenNLP's log kept off the screen."""

import json
import logging
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from contextvars import ContextVar
from pathlib import Path
from unittest import mock

import tqdm

from allennlp_coverage.common.display import visible

logger = logging.getLogger(__name__)

# Names the file that collects them, so that a loader's workers and a trainer's processes reach it.
_VARIABLE = "ALLENNLP_COVERAGE_NOTICES"
_muted = ContextVar("muted", default=False)


def warn(text: str) -> None:
    if _muted.get():
        return
    logger.warning("%s", visible(text))
    # On another machine, or on a full disk, the log has it still.
    with suppress(KeyError, OSError), open(os.environ[_VARIABLE], "a") as file:
        file.write(json.dumps(visible(text)) + "\n")


def so_far() -> list[str]:
    """The distinct warnings of the running command."""
    with suppress(KeyError, OSError):
        lines = Path(os.environ[_VARIABLE]).read_text().split("\n")[:-1]
        return list(dict.fromkeys(map(json.loads, lines)))
    return []


@contextmanager
def muted() -> Iterator[None]:
    """For a first look at a file that will be read again."""
    token = _muted.set(True)
    try:
        yield
    finally:
        _muted.reset(token)


@contextmanager
def collected() -> Iterator[None]:
    """Within the block, `so_far` gives the block's own warnings."""
    outer = os.environ.get(_VARIABLE)
    with tempfile.TemporaryDirectory() as folder:
        os.environ[_VARIABLE] = os.path.join(folder, "notices.jsonl")
        try:
            yield
        finally:
            del os.environ[_VARIABLE]
            if outer is not None:
                os.environ[_VARIABLE] = outer


@contextmanager
def repeated() -> Iterator[None]:
    """Prints the block's warnings when it has ended without an error."""
    with collected():
        yield
        sys.stdout.flush()
        for text in so_far():
            print(f"warning: {text}", file=sys.stderr)


@contextmanager
def quiet() -> Iterator[None]:
    """Also undoes what training does to the process's logging. A run's own out.log is written."""
    root, hook = logging.getLogger(), sys.excepthook
    loggers = {each: (each.handlers, each.level) for each in (root, logging.getLogger("tqdm"))}
    for each in loggers:
        each.handlers = [logging.NullHandler()]
    try:
        with (
            open(os.devnull, "w", encoding="utf-8") as nowhere,
            redirect_stdout(nowhere),
            redirect_stderr(nowhere),
            # In a notebook AllenNLP's bars would be widgets, which no redirection hides.
            mock.patch("allennlp.common.tqdm._tqdm", tqdm.tqdm),
        ):
            yield
    finally:
        sys.excepthook = hook
        for each, (handlers, level) in loggers.items():
            for added in each.handlers:
                added.close()
            each.handlers = handlers
            each.setLevel(level)
