"""A checked text as lines of plain text."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from allennlp_coverage.checking.output.keys import (
    ERROR,
    SKIPPED,
    SUPPORTED,
    CheckedClaim,
)
from allennlp_coverage.checking.output.results import CheckedText
from allennlp_coverage.common.display import visible


def described(checked: CheckedText, claims: Sequence[CheckedClaim]) -> str:
    """With those of its claims that are given. What the evidence lacks stands in brackets."""
    return "\n".join(map(visible, _lines(checked, claims)))


def _lines(checked: CheckedText, claims: Sequence[CheckedClaim]) -> Iterator[str]:
    if checked["verdict"] == ERROR:
        yield f"error: {checked['error']}"
        return
    yield f"{checked.title}: {checked['verdict'].replace('_', ' ')}"
    if checked["empty_source"]:
        yield "  Its source is empty, so nothing could support it."
    for claim in claims:
        text = _squeezed(_bracketed(checked.document.text, claim))
        if (verdict := claim["verdict"]) == SKIPPED:
            yield f"  {verdict} ({claim['reason']}): {text}"
        else:
            shown = verdict if verdict == SUPPORTED else verdict.upper()
            yield f"  {shown} ({claim['support']:.2f}): {text}"
            if not claim["evidence"] and not checked["empty_source"]:
                yield "    The sources have nothing on this."
        for name, pieces in groupby(claim["evidence"], lambda each: each["source"]):
            yield f"    source {name}: {' / '.join(_squeezed(each['text']) for each in pieces)}"
        for cited in checked.wrong_citations(claim):
            if cited["source"] is None:
                yield f"    UNKNOWN CITATION: {cited['text']} names a source that is not there."
            else:
                yield f"    WRONG CITATION: source {cited['source']} does not support it."


def _bracketed(text: str, claim: CheckedClaim) -> str:
    pieces, (done, end) = [], claim["offsets"]
    for first, last in claim["spans"]:
        pieces += [text[done:first], f"[{text[first:last]}]"]
        done = last
    return "".join(pieces) + text[done:end]


def _squeezed(text: str) -> str:
    return " ".join(text.split())
