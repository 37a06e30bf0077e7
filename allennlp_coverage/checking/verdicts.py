"""A claim's verdict, evidence and spans, from what was found for its statements."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from allennlp_coverage.checking.claims.citations import Citation
from allennlp_coverage.checking.claims.splitting import Claim
from allennlp_coverage.checking.documents import Document
from allennlp_coverage.checking.output.keys import (
    CONTRADICTED,
    SKIPPED,
    SUPPORTED,
    UNSUPPORTED,
    CheckedClaim,
    Cited,
    Evidence,
    Quotation,
)
from allennlp_coverage.checking.scorers.case import Finding
from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.checking.sources.index import SourceIndex
from allennlp_coverage.checking.sources.passages import Piece
from allennlp_coverage.text.markdown import said
from allennlp_coverage.text.sentences import Span
from allennlp_coverage.text.terms import content_of, content_words, is_number, stem

# An inference model calls even an unrelated text a contradiction, so evidence can only contradict a
# claim of which it lacks at most this share.
_MOST_UNREAD = 0.5


class Findings(NamedTuple):
    claim: Claim
    # For each statement: against all sources, and against each source that the claim cites.
    overall: list[Finding]
    cited: dict[int, list[Finding]]
    sources: SourceIndex


class _Judgement(NamedTuple):
    verdict: str
    support: float
    weakest: Finding


def judged(found: Findings, document: Document, head: Head, threshold: float) -> CheckedClaim:
    claim = found.claim
    checked: CheckedClaim = {
        **_quoted(document.text, claim.span),
        "verdict": SKIPPED,
        "reason": claim.skipped or None,
        "support": 1.0,
        "label": None,
        "evidence": [],
        "spans": [],
        "uncovered": [],
        "citations": [],
    }
    if claim.skipped:
        return checked
    verdict, support, weakest = _judgement(found.overall, head, threshold)
    pieces = list(dict.fromkeys(piece for each in found.overall for piece in each.pieces))
    checked["verdict"], checked["support"], checked["label"] = (
        verdict,
        support,
        weakest.answer.label,
    )
    checked["evidence"] = list(_evidence(pieces, document))
    checked["uncovered"] = found.sources.uncovered(said(claim.shown))
    checked["citations"] = [
        _cited(each, found, document, head, threshold) for each in claim.citations
    ]
    if verdict != SUPPORTED:
        checked["spans"] = _spans(claim, pieces)
    return checked


def _judgement(findings: Sequence[Finding], head: Head, threshold: float) -> _Judgement:
    """A claim is as well supported as its weakest statement."""
    supports = [head.support(each.features) for each in findings]
    support = min(supports)
    weakest = findings[supports.index(support)]
    if not weakest.pieces:
        return _Judgement(UNSUPPORTED, support, weakest)
    if support >= threshold:
        return _Judgement(SUPPORTED, support, weakest)
    is_refuted = weakest.answer.contradiction > 0.5 and weakest.features["unread"] <= _MOST_UNREAD
    return _Judgement(CONTRADICTED if is_refuted else UNSUPPORTED, support, weakest)


def _cited(
    mark: Citation, found: Findings, document: Document, head: Head, threshold: float
) -> Cited:
    verdict, support, name = SKIPPED, 0.0, None
    if mark.source is not None:
        verdict, support, _ = _judgement(found.cited[mark.source], head, threshold)
        name = document.sources[mark.source].name
    return {
        **_quoted(document.text, mark.span),
        "source": name,
        "source_index": mark.source,
        "verdict": verdict,
        "support": support,
    }


def _evidence(pieces: Sequence[Piece], document: Document) -> Iterator[Evidence]:
    """In the sources' order. Windows that overlap become one."""
    joined: list[tuple[int, Span]] = []
    for place, span, _ in sorted(each for each in pieces if each.span.end):  # A title has no place.
        if joined and joined[-1][0] == place and span.start < joined[-1][1].end:
            before = joined.pop()[1]
            span = Span(before.start, max(before.end, span.end))
        joined.append((place, span))
    for place, span in joined:
        name, text, _ = document.sources[place]
        yield {**_quoted(text, span), "source": name, "source_index": place}


def _spans(claim: Claim, pieces: Sequence[Piece]) -> list[list[int]]:
    """Each run of content words that the evidence lacks, with the function words inside it."""
    asked, read, spans, is_open = content_of(" ".join(claim.statements)), set[str](), [], False
    for shared in (asked & content_of(each.text) for each in pieces):
        if not all(map(is_number, shared)):  # A number alone may be that of something else.
            read |= shared
    for word in content_words(claim.shown):
        start, end = (claim.span.start + each for each in word.span())
        is_lacking = stem(word[0]) in asked and stem(word[0]) not in read
        if is_lacking and not is_open:
            spans.append([start, end])
        elif is_lacking:
            spans[-1][1] = end
        is_open = is_lacking
    return spans


def _quoted(text: str, span: Span) -> Quotation:
    return {"text": span.of(text), "offsets": list(span)}
