"""The finished rows of a run that has not ended, from which the same command goes on."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from allennlp_coverage.checking.documents import Document
from allennlp_coverage.checking.output.results import CheckedText
from allennlp_coverage.common.errors import InputError

SUFFIX = ".partial"
# How each line starts.
START = b'{"partial_check": "'

Check = Callable[[Iterable[Document]], Iterable[CheckedText]]


def partial_path(output: Path) -> Path:
    return Path(os.path.realpath(output) + SUFFIX)


class PartialResults:
    """
    A line of JSON for each finished row, with a key of all that its result depends on.

    So a row is taken over wherever it now stands in a table that was mended, and never after it or
    the `settings` have changed. `settings` are any JSON that tells the checker from others.
    """

    def __init__(self, path: Path, settings: object) -> None:
        self.path, self._settings = path, json.dumps(settings)
        # By key, the place of each earlier line in the file.
        self._earlier = dict(self._index()) if path.exists() else {}
        # How many rows were taken over, and how many are in the file.
        self.reused, self.kept = 0, len(self._earlier)

    def checked(self, documents: Iterable[Document], check: Check) -> Iterator[CheckedText]:
        """In the documents' order. Only those that are not yet finished go to `check`."""
        with self.path.open("a+b") as file:
            if file.tell():
                file.write(b"\n")  # A run that was killed may have left half a line.
            for is_finished, run in groupby(documents, self._is_finished):
                if is_finished:
                    for document in run:
                        file.seek(self._earlier[self._key(document)])
                        stored = json.loads(file.readline())["result"]
                        self.reused += 1
                        yield CheckedText.of(document, stored["claims"])
                    continue
                for result in check(run):
                    if "error" not in result:
                        line = {"partial_check": self._key(result.document), "result": result}
                        file.write(f"{json.dumps(line)}\n".encode())
                        file.flush()
                        self.kept += 1
                    yield result

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)

    def _is_finished(self, document: Document) -> bool:
        return bool(self._earlier) and not document.error and self._key(document) in self._earlier

    def _key(self, document: Document) -> str:
        read = [self._settings, document.sources, document.question, document.text, document.listed]
        return hashlib.sha256(json.dumps(read).encode()).hexdigest()[:32]

    def _index(self) -> Iterator[tuple[str, int]]:
        with self.path.open("rb") as file:
            if not START.startswith(file.read(len(START)).partition(b"\n")[0]):
                raise InputError(
                    f"{self.path} is where `check` keeps finished rows, but it holds something "
                    "else. Move it, or name another output."
                )
            place = file.seek(0)
            for line in file:
                with suppress(ValueError, LookupError, TypeError):
                    yield json.loads(line)["partial_check"], place
                place += len(line)
