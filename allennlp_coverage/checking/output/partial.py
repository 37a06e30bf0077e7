"""The finished rows of a run that has not ended, from which the same command goes on."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import BinaryIO

from allennlp_coverage.checking.documents import Document
from allennlp_coverage.checking.output.results import CheckedText
from allennlp_coverage.common.errors import InputError

_SUFFIX = ".partial"
# How each line of the file starts.
_LINE_START = b'{"partial_check": "'

Check = Callable[[Iterable[Document]], Iterable[CheckedText]]


def partial_path(output: Path) -> Path:
    """Where the finished rows are kept until `output` is written."""
    return Path(os.path.realpath(output) + _SUFFIX)


class PartialResults:
    """
    A file with a line of JSON for each finished row.

    Each line has a key, which is a hash of the row and of the `settings`. So a result is reused
    wherever its row now stands in the table, but never after the row or the settings have changed.
    `settings` are any JSON that tells this checker and its options from others.
    """

    def __init__(self, path: Path, settings: object) -> None:
        self.path = path
        self._settings = json.dumps(settings)
        # By key, where each line of an earlier run starts in the file.
        self._earlier = dict(self._index()) if path.exists() else {}
        # How many rows were taken from an earlier run, and how many are in the file.
        self.reused = 0
        self.kept = len(self._earlier)

    def checked(self, documents: Iterable[Document], check: Check) -> Iterator[CheckedText]:
        """The documents' results, in order. Only those that are not yet finished go to `check`."""
        with self.path.open("a+b") as file:
            if file.tell():
                file.write(b"\n")  # A run that was killed may have left half a line.
            for is_finished, group in groupby(documents, self._is_finished):
                if is_finished:
                    for document in group:
                        yield self._reuse(document, file)
                else:
                    for result in check(group):
                        if "error" not in result:
                            self._keep(result, file)
                        yield result

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)

    def _reuse(self, document: Document, file: BinaryIO) -> CheckedText:
        file.seek(self._earlier[self._key(document)])
        stored = json.loads(file.readline())["result"]
        self.reused += 1
        return CheckedText.of(document, stored["claims"])

    def _keep(self, result: CheckedText, file: BinaryIO) -> None:
        line = {"partial_check": self._key(result.document), "result": result}
        file.write(f"{json.dumps(line)}\n".encode())
        file.flush()
        self.kept += 1

    def _is_finished(self, document: Document) -> bool:
        if not self._earlier or document.error:
            return False
        return self._key(document) in self._earlier

    def _key(self, document: Document) -> str:
        row = [document.sources, document.question, document.text, document.listed]
        return hashlib.sha256(json.dumps([self._settings, *row]).encode()).hexdigest()[:32]

    def _index(self) -> Iterator[tuple[str, int]]:
        """Each whole line's key, and where the line starts in the file."""
        with self.path.open("rb") as file:
            # A kill may have cut the first line short, so any start of `_LINE_START` is ours.
            opening, _, _ = file.read(len(_LINE_START)).partition(b"\n")
            if not _LINE_START.startswith(opening):
                raise InputError(
                    f"{self.path} is where `check` keeps finished rows, but it holds something "
                    "else. Move it, or name another output."
                )
            file.seek(0)
            place = 0
            for line in file:
                with suppress(ValueError, LookupError, TypeError):
                    yield json.loads(line)["partial_check"], place
                place += len(line)
