"""The real commands in this process, with a checker whose answers a test can foresee."""

import json
import sys
from unittest.mock import patch

from allennlp_coverage import Model
from allennlp_coverage.commands import inputs, launcher
from tests.core.checking.literal import HEAD, Literal, LiteralScorer


class LiteralBackend(Literal):
    """It has what `Model` asks of any backend."""

    language = "en"

    @property
    def source(self):
        return self

    def for_prediction(self):
        return self


def literal_model(backend=None):
    backend = backend or LiteralBackend()
    return Model(backend, "literal", head=HEAD, scorer=LiteralScorer(backend))


def run(*arguments, backend=None):
    """The exit status, or the message with which the gate fails."""
    with (
        patch.object(inputs, "load", lambda *_: literal_model(backend)),
        patch.object(sys, "argv", ["allennlp-coverage", *map(str, arguments)]),
    ):
        try:
            launcher.main()
        except SystemExit as stop:
            return stop.code
    return 0


def write_rows(path, rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


def read_rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]
