"""Checkers whose networks' answers are kept in runs/documents/, so a measurement resumes."""

import hashlib
import sqlite3
from collections.abc import Sequence
from functools import cache

import numpy

from allennlp_coverage.checking.checker import Checker
from allennlp_coverage.checking.documents import Document
from allennlp_coverage.checking.reader import DocumentReader
from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.checking.scorers.trained.scorer import OUTPUTS, Network, TrainedScorer
from allennlp_coverage.checking.scorers.trained.windows import Window
from allennlp_coverage.runtime.trained import trained_scorer
from checkers.releases import KEPT, inputs_of
from checkers.scores import span_scores
from checkers.sets import Row


def _key_of(window: Window) -> bytes:
    return hashlib.sha256(repr(window.ids).encode() + window.features.tobytes()).digest()


class Remembering:
    """A network that is asked no window twice, in whichever run."""

    def __init__(self, network: Network, name: str) -> None:
        KEPT.mkdir(parents=True, exist_ok=True)
        self._network, self._kept = network, sqlite3.connect(KEPT / f"{name}.sqlite", timeout=60)
        self._kept.execute("CREATE TABLE IF NOT EXISTS logits (key BLOB PRIMARY KEY, value BLOB)")

    def logits(self, windows: Sequence[Window]) -> list[numpy.ndarray]:
        keys = list(map(_key_of, windows))
        new = {key: each for key, each in zip(keys, windows, strict=True) if not self._value(key)}
        found = (each.tobytes() for each in self._network.logits(list(new.values())))
        with self._kept:
            self._kept.executemany(
                "REPLACE INTO logits VALUES (?, ?)", zip(new, found, strict=True)
            )
        return [numpy.frombuffer(self._value(key), "f4").reshape(-1, len(OUTPUTS)) for key in keys]

    def _value(self, key: bytes) -> bytes:
        found = self._kept.execute("SELECT value FROM logits WHERE key = ?", [key]).fetchone()
        return found[0] if found else b""


@cache
def scorer_of(model: str, adapter: bytes) -> TrainedScorer:
    scorer = trained_scorer(Head(model, {}, adapter=adapter))
    name = hashlib.sha256(adapter).hexdigest()[:16]
    return TrainedScorer(scorer.windows, Remembering(scorer.network, name))


def checker_of(head: Head) -> Checker:
    return Checker(scorer_of(head.model, head.adapter), head)


def documents_of(rows: Sequence[Row]) -> list[Document]:
    given = zip(inputs_of(rows), rows, strict=True)
    return list(DocumentReader().read([own | {"label": row["label"]} for own, row in given]))


def supports_of(head: Head, rows: Sequence[Row]) -> list[float]:
    return [checked["support"] for checked in checker_of(head)(documents_of(rows))]


def span_scores_of(head: Head, rows: Sequence[Row]) -> dict[str, float]:
    """How well the words that a checker marks agree with the rows' labelled spans."""
    checked = checker_of(head)(documents_of(rows))
    found = [[span for claim in each.failing for span in claim["spans"]] for each in checked]
    return span_scores(rows, found)
