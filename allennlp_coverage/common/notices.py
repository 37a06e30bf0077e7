"""Gives warnings, repeats them at the end of a command, and keeps AllenNLP's log off the screen."""

import json
import logging
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path

from allennlp_coverage.common.display import visible
from allennlp_coverage.common.drafts import scratch_folder

logger = logging.getLogger("allennlp_coverage")

# This environment variable names the file that collects the warnings, so that a loader's workers
# and a trainer's processes write to it too.
_VARIABLE = "ALLENNLP_COVERAGE_NOTICES"


class _Collector(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # The file may be on another machine, or the disk full. The log still has the warning.
        with suppress(KeyError, OSError), open(os.environ[_VARIABLE], "a") as file:
            file.write(json.dumps(record.getMessage()) + "\n")


# The file of each open `collected` block, the latest last. With threads, any one may close first.
_files: list[str] = []
_CHANGING = threading.Lock()

if _VARIABLE in os.environ:  # The process that started this one is collecting.
    _files.append(os.environ[_VARIABLE])
    logger.addHandler(_Collector(logging.WARNING))


def warn(text: str) -> None:
    """Logs a warning for the user, with any control characters made visible."""
    logger.warning("%s", visible(text))


def so_far() -> list[str]:
    """The distinct warnings of the running command."""
    with suppress(KeyError, OSError):
        lines = Path(os.environ[_VARIABLE]).read_text().split("\n")[:-1]
        return list(dict.fromkeys(map(json.loads, lines)))
    return []


@contextmanager
def muted() -> Iterator[None]:
    """Drops the block's warnings. This suits a first look at a file that will be read again."""
    was_muted, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was_muted


@contextmanager
def collected() -> Iterator[None]:
    """Collects the block's warnings, which `so_far` returns within it."""
    handler = _Collector(logging.WARNING)
    with scratch_folder() as folder:
        file = str(folder / "notices.jsonl")
        with _CHANGING:
            _files.append(file)
            os.environ[_VARIABLE] = file
        logger.addHandler(handler)
        try:
            yield
        finally:
            logger.removeHandler(handler)
            with _CHANGING:
                _files.remove(file)
                if _files:
                    os.environ[_VARIABLE] = _files[-1]
                else:
                    del os.environ[_VARIABLE]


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
    """Keeps AllenNLP off the screen, and undoes what its training does to the process's logging."""
    with ExitStack() as stack:
        stack.callback(setattr, sys, "excepthook", sys.excepthook)
        for log in (logging.getLogger(), logging.getLogger("tqdm")):
            stack.callback(_restore, log, log.handlers, log.level)
            log.handlers = [logging.NullHandler()]
        nowhere = stack.enter_context(open(os.devnull, "w", encoding="utf-8"))
        stack.enter_context(redirect_stdout(nowhere))
        stack.enter_context(redirect_stderr(nowhere))
        # In a notebook AllenNLP's bars would be widgets, which no redirection hides.
        if bars := sys.modules.get("allennlp.common.tqdm"):
            stack.callback(setattr, bars, "_tqdm", bars._tqdm)
            vars(bars)["_tqdm"] = sys.modules["tqdm"].tqdm
        yield


def _restore(log: logging.Logger, handlers: list[logging.Handler], level: int) -> None:
    for added in log.handlers:
        added.close()
    log.handlers = handlers
    log.setLevel(level)
