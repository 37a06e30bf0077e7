"""Checked texts as a page, which has no script and fetches nothing."""

import bisect
import secrets
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from allennlp_coverage.checking.output.keys import SKIPPED, CheckedClaim, Evidence
from allennlp_coverage.checking.output.results import CheckedText
from allennlp_coverage.checking.output.summary import Summary
from allennlp_coverage.common.display import templates

MAX_TEXTS = 1000
# The characters of a source that are shown on each side of a piece of evidence.
_AROUND = 160

# Stretches of a text, each with whether it is marked.
Marked = list[tuple[str, bool]]


class _ShownClaim(NamedTuple):
    # What stands between it and the claim before.
    before: str
    words: Marked
    claim: CheckedClaim
    # By the name of each source that has evidence.
    excerpts: list[tuple[str, Marked]]


class _ShownText(NamedTuple):
    title: str
    question: str
    # The result without its claims.
    result: dict[str, Any]
    gold: object
    claims: list[_ShownClaim]
    after: str
    # The place of the claim that is chosen at first.
    weakest: int


class Page:
    """It keeps the worst texts, and of their sources only what it shows."""

    def __init__(self, texts: Iterable[CheckedText]) -> None:
        self._summary = Summary()
        self._texts: list[tuple[float, _ShownText]] = []
        for each in texts:
            self._add(each)

    def _add(self, checked: CheckedText) -> None:
        self._summary.add(checked)
        place = bisect.bisect_right(self._texts, checked["support"], key=lambda each: each[0])
        if place < MAX_TEXTS:
            self._texts.insert(place, (checked["support"], _shown(checked)))
            del self._texts[MAX_TEXTS:]

    def render(self, whole_page: bool = True) -> str:
        name = "page.html" if whole_page else "texts.html"
        return (
            templates("allennlp_coverage.checking.output")
            .get_template(name)
            .render(
                summary=str(self._summary),
                texts=[text for _, text in self._texts],
                total=self._summary.texts.total(),
                # A notebook may hold several pages, whose choices must not cross.
                prefix="c" if whole_page else f"c{secrets.token_hex(4)}",
            )
        )


def _shown(checked: CheckedText) -> _ShownText:
    document, claims, done = checked.document, [], 0
    for claim in checked["claims"]:
        start, end = claim["offsets"]
        by_source = groupby(claim["evidence"], lambda each: each["source_index"])
        excerpts = [
            (document.sources[place].name, _excerpt(document.sources[place].text, list(pieces)))
            for place, pieces in by_source
        ]
        words = list(marked(document.text, max(start, done), end, claim["spans"]))
        claims.append(_ShownClaim(document.text[done:start], words, claim, excerpts))
        done = end
    order = [(each["verdict"] == SKIPPED, each["support"]) for each in checked["claims"]]
    result = {key: value for key, value in checked.items() if key != "claims"}
    weakest = order.index(min(order)) if order else 0
    return _ShownText(
        checked.title,
        document.question,
        result,
        document.gold,
        claims,
        document.text[done:],
        weakest,
    )


def marked(
    text: str, start: int, end: int, spans: Sequence[Sequence[int]]
) -> Iterator[tuple[str, bool]]:
    for first, last in spans:
        yield from ((text[start:first], False), (text[first:last], True))
        start = last
    yield text[start:end], False


def _excerpt(source: str, evidence: list[Evidence]) -> Marked:
    """The source with its evidence marked, and with what is far from that left out."""
    shown, done = Marked(), 0
    for start, end in (each["offsets"] for each in evidence):
        shown += [
            (_between(source, done, start, bool(shown), True), False),
            (source[start:end], True),
        ]
        done = end
    return [*shown, (_between(source, done, len(source), True, False), False)]


def _between(source: str, start: int, end: int, follows: bool, precedes: bool) -> str:
    if end - start <= _AROUND * (follows + precedes):
        return source[start:end]
    head = source[start : start + _AROUND * follows].rpartition(" ")[0]
    tail = source[end - _AROUND * precedes : end].partition(" ")[2]
    return f"{head} \u2026 {tail}"
