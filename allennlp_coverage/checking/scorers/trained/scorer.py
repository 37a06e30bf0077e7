"""Turns the trained network's outputs for each piece into a finding for each claim."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, Optional, Protocol

import numpy
from more_itertools import chunked, flatten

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
    """A trained checker's network, whether it runs on torch or on ONNX Runtime."""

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
    """The scorer of a trained checker, whose `network` reads the `windows` of each task."""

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
    """A finding for each claim. A line that was read in several windows counts at its best."""
    # By claim, and by the place of the line's first piece.
    best: dict[int, dict[Span, _Reading]] = defaultdict(dict)
    for reading in sorted(readings, key=lambda reading: reading.mean(WRONG)):
        best[reading.line.claim].setdefault(reading.line.pieces.places[0], reading)
    for _, lines in sorted(best.items()):
        yield _finding(task, [lines[start] for start in sorted(lines)], head)


def _finding(task: Task, readings: list[_Reading], head: Head) -> Finding:
    """The finding for one claim, which is as well supported as its weakest line."""
    reasons = {_reason(each) for each in readings}
    # A claim needs evidence if any of its lines does.
    reason = "" if "" in reasons else min(reasons)
    evidence = [_evidence(task, each) for each in readings]
    found = [_features(task, *each) for each in zip(readings, evidence, strict=True)]
    if not reason and not task.sources.passages:  # Empty sources support nothing.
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
        list(flatten(evidence)),
        [span for each in readings for span in _scored_words(task, each)],
        found,
        reason,
    )


def _reason(reading: _Reading) -> str:
    """Why a line needs no evidence. It is empty if the line needs some."""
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
    """A line's features for the head. `asserts` lets it weigh coverage only where that matters."""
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
    """Each word with the score of its worst piece. A mark or a symbol counts as a word."""
    pieces = reading.line.pieces

    def word_of(place: int) -> int:
        """A number that is the same for the pieces of one word, and for no others."""
        return -1 - place if pieces.owners[place] == NO_WORD else pieces.owners[place]

    for _, group in groupby(range(len(pieces.ids)), word_of):
        places = list(group)
        span = trimmed(task.text, pieces.places[places[0]].start, pieces.places[places[-1]].end)
        if span.start < span.end:
            yield ScoredSpan(span, _sigmoid(float(reading.logits[places, WRONG_PIECE].max())))


def _sigmoid(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2
