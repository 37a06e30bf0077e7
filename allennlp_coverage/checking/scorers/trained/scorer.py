"""Turns the trained network's outputs for each piece into a finding for each claim."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, Optional, Protocol

import numpy
from more_itertools import chunked

from allennlp_coverage.checking.scorers import features
from allennlp_coverage.checking.scorers.head import Features, Head
from allennlp_coverage.checking.scorers.scorer import ALL, Finding, ScoredSpan, Task
from allennlp_coverage.checking.scorers.trained.vocabulary import NO_WORD
from allennlp_coverage.checking.scorers.trained.windows import Line, Window, Windows
from allennlp_coverage.checking.sources.passages import Piece
from allennlp_coverage.common.predictions import DEFAULT_EVIDENCE
from allennlp_coverage.rows.labels import LABELS
from allennlp_coverage.text.markdown import said
from allennlp_coverage.text.sentences import Span, trimmed
from allennlp_coverage.text.terms import Divider

# The network's logits for each piece. The first says that this piece is wrong. A claim takes the
# mean of each of the others: it is wrong, it is contradicted if it is wrong, it asserts nothing,
# and it says that the sources lack something.
OUTPUTS = WRONG_PIECE, WRONG, CONTRADICTED, NO_CLAIM, REFUSAL = range(5)

# A passage is shown as evidence if it newly covers this share of a claim.
_LEAST_GAIN = 0.1
_WINDOWS_AT_ONCE = 64


class Network(Protocol):
    def logits(self, windows: Sequence[Window]) -> list[numpy.ndarray]:
        """For each window, an array of the shape (num_pieces, len(OUTPUTS))."""


class _Reading(NamedTuple):
    """One line of a claim, as it was read in one window."""

    line: Line
    passages: set[int]
    # Shape: (num_pieces, len(OUTPUTS))
    logits: numpy.ndarray

    def mean(self, output: int) -> float:
        return float(self.logits[:, output].mean())


class TrainedScorer:
    def __init__(self, windows: Windows, network: Network) -> None:
        self.windows, self.network = windows, network
        self.divider: Optional[Divider] = windows.vocabulary.piece_ends

    def score(self, tasks: Sequence[Task], head: Head) -> list[list[Finding]]:
        windows = ((n, each) for n, task in enumerate(tasks) for each in self.windows.of(task))
        readings: list[list[_Reading]] = [[] for _ in tasks]
        for batch in chunked(windows, _WINDOWS_AT_ONCE):
            outputs = self.network.logits([window for _, window in batch])
            for (number, window), logits in zip(batch, outputs, strict=True):
                readings[number] += [
                    _Reading(line, window.passages, logits[places]) for line, places in window.lines
                ]
        return [list(_findings(*each, head)) for each in zip(tasks, readings, strict=True)]


def _findings(task: Task, readings: list[_Reading], head: Head) -> Iterator[Finding]:
    """A line that was read in several windows counts at its best."""
    best: dict[tuple[int, Span], _Reading] = {}
    for each in sorted(readings, key=lambda reading: reading.mean(WRONG)):
        best.setdefault((each.line.claim, each.line.pieces.places[0]), each)
    for _, keys in groupby(sorted(best), lambda key: key[0]):
        yield _finding(task, [best[key] for key in keys], head)


def _finding(task: Task, readings: list[_Reading], head: Head) -> Finding:
    """A claim is as well supported as its weakest line."""
    reasons = {_reason(each) for each in readings}
    reason = "" if "" in reasons else min(reasons)
    evidence = [_evidence(task, each) for each in readings]
    found = [_features(task, *each) for each in zip(readings, evidence, strict=True)]
    if not (reason or task.sources.passages):
        found = [{} for _ in readings]
    supports = list(map(head.support, found))
    weakest = readings[supports.index(min(supports))]
    is_contradicted = weakest.mean(CONTRADICTED) > 0 and any(evidence)
    entailment, neutral, contradiction = LABELS
    failing = contradiction if is_contradicted else neutral
    return Finding(
        min(supports),
        failing if weakest.mean(WRONG) > 0 else entailment,
        is_contradicted,
        [piece for own in evidence for piece in own],
        [span for each in readings for span in _scored_words(task, each)],
        found,
        reason,
    )


def _reason(reading: _Reading) -> str:
    if max(reading.mean(NO_CLAIM), reading.mean(REFUSAL)) <= 0:
        return ""
    return "no claim" if reading.mean(NO_CLAIM) > reading.mean(REFUSAL) else "refusal"


def _evidence(task: Task, reading: _Reading) -> list[Piece]:
    """The line's best passages among those that were read."""
    most = DEFAULT_EVIDENCE if task.evidence == ALL else int(task.evidence)
    read = [hit for hit in reading.line.hits if hit.passage in reading.passages]
    shown = [hit.passage for hit in read if hit.gain >= _LEAST_GAIN][:most]
    if not shown and reading.mean(WRONG) < 0:
        shown = [hit.passage for hit in read[:1]]
    return [piece for number in shown for piece in task.sources.passages[number].pieces]


def _features(task: Task, reading: _Reading, evidence: list[Piece]) -> Features:
    """Those of a whole claim. `asserts` lets a head weigh coverage only where it can matter."""
    places = reading.line.pieces.places
    statement = said(task.text[places[0].start : places[-1].end])
    read = " ".join(piece.text for piece in evidence)
    return features.coverage(statement, read, task.sources) | {
        "entailment": -reading.mean(WRONG) / 4,
        "contradiction": reading.mean(CONTRADICTED) / 4,
        "weakest_piece": -float(reading.logits[:, WRONG_PIECE].max()) / 4,
        "asserts": _sigmoid(-max(reading.mean(NO_CLAIM), reading.mean(REFUSAL))),
        "claims": math.log(task.num_claims),
    }


def _scored_words(task: Task, reading: _Reading) -> Iterator[ScoredSpan]:
    """A word has the score of its worst piece. A mark or a symbol counts as a word."""
    pieces = reading.line.pieces

    def word_of(place: int) -> int:
        return -1 - place if pieces.owners[place] == NO_WORD else pieces.owners[place]

    for _, group in groupby(range(len(pieces.ids)), word_of):
        own = list(group)
        span = trimmed(task.text, pieces.places[own[0]].start, pieces.places[own[-1]].end)
        if span.start < span.end:
            yield ScoredSpan(span, _sigmoid(float(reading.logits[own, WRONG_PIECE].max())))


def _sigmoid(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2
