"""A claim's verdict, evidence and spans, from what a scorer has found."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, Optional

from allennlp_coverage.checking.claims.citations import Citation, Places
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
from allennlp_coverage.checking.scorers.scorer import Finding, ScoredSpan, Task
from allennlp_coverage.checking.sources.passages import Piece
from allennlp_coverage.text.markdown import said
from allennlp_coverage.text.sentences import Span

# A failing claim's words are marked if they score this share of its worst word's score. It had
# the best span F1 on the development rows of RAGTruth and the chat answers together.
_MARKED = 0.2


class Findings(NamedTuple):
    """All that a scorer has found for one claim."""

    claim: Claim
    # Against all sources. Program code is not read, and has none.
    overall: Optional[Finding]
    # Against the sources that each mark names, and those of all marks, unless those are all.
    cited: dict[Places, Finding]
    task: Task


def judged(found: Findings, document: Document, threshold: float) -> CheckedClaim:
    """
    A claim's result, from what was `found` for it in a `document`.

    The claim passes if its support reaches the `threshold`. One that needs no evidence is skipped,
    but only if it has passed too.
    """
    claim, finding = found.claim, found.overall
    checked: CheckedClaim = {
        **_quoted(document.text, claim.span),
        "verdict": SKIPPED,
        "reason": "code" if finding is None else None,
        "support": 1.0,
        "label": None,
        "evidence": [],
        "spans": [],
        "uncovered": [],
        "citations": [],
    }
    if finding is None:
        return checked
    verdict = _verdict(finding, threshold)
    if verdict == SUPPORTED and finding.reason:
        checked["reason"] = finding.reason
        # A line that only lists sources asserts nothing, and yet may name one that is not there.
        unknown = [mark for mark in claim.citations if not mark.sources]
        checked["citations"] = [_cited(mark, {}, finding, document, threshold) for mark in unknown]
        return checked
    checked["verdict"] = verdict
    checked["support"] = finding.support
    checked["label"] = finding.label
    checked["evidence"] = list(_evidence(finding.evidence, document))
    checked["uncovered"] = found.task.sources.uncovered(said(claim.span.of(found.task.text)))
    cited = _by_mark(found, finding, threshold)
    checked["citations"] = [
        _cited(mark, cited, finding, document, threshold) for mark in claim.citations
    ]
    if verdict != SUPPORTED:
        checked["spans"] = _marked(finding.spans)
    return checked


def _verdict(finding: Finding, threshold: float) -> str:
    """A finding's verdict. Without features it had no evidence, and passes no threshold."""
    if finding.support >= threshold and all(finding.features):
        return SUPPORTED
    return CONTRADICTED if finding.is_contradicted else UNSUPPORTED


def _by_mark(found: Findings, overall: Finding, threshold: float) -> dict[Places, Finding]:
    """
    The finding for the sources that each of a claim's citation marks names.

    If the cited sources support the claim only together, each mark gets their joint finding.
    """
    named = [mark.sources for mark in found.claim.citations if mark.sources]
    alone = {places: found.cited.get(places, overall) for places in named}
    together = found.cited.get(found.claim.all_cited, overall)
    is_one_enough = any(_verdict(each, threshold) == SUPPORTED for each in alone.values())
    if not is_one_enough and _verdict(together, threshold) == SUPPORTED:
        return dict.fromkeys(named, together)
    return alone


def _cited(
    mark: Citation,
    cited: dict[Places, Finding],
    overall: Finding,
    document: Document,
    threshold: float,
) -> Cited:
    """A mark's result. Of several sources that it names, it shows one that gave evidence."""
    verdict, support, place = SKIPPED, 0.0, None
    if mark.sources:
        finding = cited[mark.sources]
        verdict, support = _verdict(finding, threshold), finding.support
        giving = (each.source for each in overall.evidence if each.source in mark.sources)
        place = next(giving, mark.sources[0])
    return {
        **_quoted(document.text, mark.span),
        "source": None if place is None else document.sources[place].name,
        "source_index": place,
        "verdict": verdict,
        "support": support,
    }


def _evidence(pieces: Sequence[Piece], document: Document) -> Iterator[Evidence]:
    """The passages to show, in the sources' order. Those that overlap become one."""
    joined: list[tuple[int, Span]] = []
    placed = {(each.source, each.span) for each in pieces if each.span.end}  # A title has none.
    for place, span in sorted(placed):
        if joined and joined[-1][0] == place and span.start < joined[-1][1].end:
            before = joined.pop()[1]
            span = Span(before.start, max(before.end, span.end))
        joined.append((place, span))
    for place, span in joined:
        source = document.sources[place]
        yield {**_quoted(source.text, span), "source": source.name, "source_index": place}


def _marked(words: Sequence[ScoredSpan]) -> list[list[int]]:
    """The offsets of the stretches whose words are most to blame for a claim's failure."""
    least = _MARKED * max((each.score for each in words), default=0.0)
    runs = groupby(words, lambda each: each.score >= least)
    marked = [list(run) for is_marked, run in runs if is_marked]
    return [[run[0].span.start, run[-1].span.end] for run in marked]


def _quoted(text: str, span: Span) -> Quotation:
    return {"text": span.of(text), "offsets": list(span)}
