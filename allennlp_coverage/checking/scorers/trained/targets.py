"""What the trained model is to say of a window, from a row's labels, spans and parts."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Optional

import numpy

from allennlp_coverage.checking.documents import Document
from allennlp_coverage.checking.scorers.scorer import Task
from allennlp_coverage.checking.scorers.trained.scorer import (
    CONTRADICTED,
    NO_CLAIM,
    OUTPUTS,
    REFUSAL,
    WRONG,
)
from allennlp_coverage.checking.scorers.trained.windows import Line
from allennlp_coverage.text.sentences import Span

# The kinds of a row's `parts`. Any other kind is taken for a fact.
QUESTION, ASSERTS_NOTHING, ABSTENTION = "question", "no_claim", "abstention"
# These two say why a stretch is wrong.
CONTRADICTION, NEUTRAL = "contradicted", "neutral"
UNKNOWN = numpy.nan


class Targets(NamedTuple):
    """What the network should say of one line. Each target is 1, 0 or `UNKNOWN`."""

    # Whether each piece of the line is wrong.
    pieces: numpy.ndarray
    # By the network's outputs, of which the first is unused.
    line: numpy.ndarray


def turns_of(document: Document, task: Task) -> list[int]:
    """The numbers of the claims of a `task` that its `document` marks as a dialogue's questions."""
    return [n for n, each in enumerate(task.claims) if QUESTION in _kinds(document, each.span)]


def targets_of(document: Document, task: Task, line: Line) -> Targets:
    """
    What the network should say of a `line`, which is a claim of the `task` or a part of one.

    The targets come from the labels of the `document`, and are `UNKNOWN` where those are silent.
    """
    places = line.pieces.places
    whole = Span(places[0].start, places[-1].end)
    is_wrong = _is_wrong(document, task, line, whole)
    pieces = numpy.full(len(places), 0.0 if is_wrong is False else UNKNOWN)
    if is_wrong and document.spans:
        pieces[:] = [_overlaps(each, document.spans) for each in places]

    targets, kinds = numpy.full(len(OUTPUTS), UNKNOWN), _kinds(document, whole)
    if is_wrong is not None:
        targets[WRONG] = is_wrong
    if is_wrong and kinds & {CONTRADICTION, NEUTRAL}:
        targets[CONTRADICTED] = CONTRADICTION in kinds
    is_kind_known = bool(kinds - {CONTRADICTION, NEUTRAL})
    if is_kind_known:
        targets[NO_CLAIM] = kinds == {ASSERTS_NOTHING}
        targets[REFUSAL] = ABSTENTION in kinds
    return Targets(pieces, targets)


def _is_wrong(document: Document, task: Task, line: Line, whole: Span) -> Optional[bool]:
    """Whether a line is wrong. None if its text is wrong, but no label says where."""
    if document.spans:
        return _overlaps(whole, document.spans)
    if document.golds and (gold := document.golds[line.claim]) is not None:
        return not gold
    if document.gold:
        return False
    is_only_claim = len(task.claims) == 1
    return True if is_only_claim else None


def _kinds(document: Document, span: Span) -> set[str]:
    return {part.kind for part in document.parts if _overlaps(span, [part.span])}


def _overlaps(span: Span, others: Iterable[Sequence[int]]) -> bool:
    return any(start < span.end and span.start < end for start, end in others)
