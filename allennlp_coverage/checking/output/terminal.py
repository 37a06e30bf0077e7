"""A checked text as lines of plain text."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from allennlp_coverage.checking.output.keys import ERROR, SKIPPED, SUPPORTED, CheckedClaim
from allennlp_coverage.checking.output.results import CheckedText
from allennlp_coverage.common.display import visible


def described(checked: CheckedText, claims: Sequence[CheckedClaim]) -> str:
    """A text's verdict, followed by these `claims` of it with their evidence."""
    return "\n".join(map(visible, _lines(checked, claims)))


def _lines(checked: CheckedText, claims: Sequence[CheckedClaim]) -> Iterator[str]:
    if checked["verdict"] == ERROR:
        yield f"error: {checked['error']}"
        return
    yield f"{checked.title}: {checked['verdict'].replace('_', ' ')}"
    if checked["empty_source"]:
        yield "  Its source is empty, so nothing could support it."
    for claim in claims:
        yield from _lines_of_claim(checked, claim)


def _lines_of_claim(checked: CheckedText, claim: CheckedClaim) -> Iterator[str]:
    text = _squeezed(_bracketed(checked.document.text, claim))
    verdict = claim["verdict"]
    if verdict == SKIPPED:
        yield f"  {verdict} ({claim['reason']}): {text}"
    else:
        shown = verdict if verdict == SUPPORTED else verdict.upper()
        yield f"  {shown} ({claim['support']:.2f}): {text}"
        if not claim["evidence"] and not checked["empty_source"]:
            yield "    The sources have nothing on this."
    for name, passages in groupby(claim["evidence"], lambda passage: passage["source"]):
        quoted = " / ".join(_squeezed(passage["text"]) for passage in passages)
        yield f"    source {name}: {quoted}"
    for cited in checked.wrong_citations(claim):
        if cited["source"] is None:
            yield f"    UNKNOWN CITATION: {cited['text']} names a source that is not there."
        else:
            yield f"    WRONG CITATION: source {cited['source']} does not support it."


def _bracketed(text: str, claim: CheckedClaim) -> str:
    """A claim of the `text`, with brackets around the words that make it fail."""
    done, claim_end = claim["offsets"]
    pieces = []
    for start, end in claim["spans"]:
        pieces += [text[done:start], f"[{text[start:end]}]"]
        done = end
    pieces.append(text[done:claim_end])
    return "".join(pieces)


def _squeezed(text: str) -> str:
    return " ".join(text.split())
