"""AllenNLP without its log on the screen, for a notebook or a program."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from unittest import mock

import tqdm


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
