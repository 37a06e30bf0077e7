"""Which of a claim's citations would mislead a reader."""

from collections.abc import Collection, Sequence
from typing import Optional

import regex

from allennlp_coverage.checking.output.keys import SUPPORTED, CheckedClaim, Cited
from allennlp_coverage.checking.sources.source import Source
from allennlp_coverage.text.terms import content_of

_KIND = r"(?:source|passage|document|doc|reference|ref|context|citation)s?"
_ADDRESS = regex.compile(r"https?://[^\s)\]]+")
_NAME = regex.compile(rf"(?i)^\W*(?:{_KIND} ?: ?)?(?P<name>.*?)\W*$")
_NUMBERS = regex.compile(rf"(?i)(?:{_KIND}|and|[\W\d_])+")


def wrong_citations(claim: CheckedClaim, sources: Sequence[Source]) -> list[Cited]:
    """
    Those that name none of the sources, and of a supported claim those whose source does not
    support it. Sources that support a claim only together are rightly cited together.
    """
    needed = _jointly_needed(claim)
    wrong = []
    for cited in claim["citations"]:
        if cited["source_index"] is None:
            is_wrong = not _is_within(cited["text"], sources)
        else:
            is_right = cited["verdict"] == SUPPORTED or cited["source_index"] in needed
            is_wrong = claim["verdict"] == SUPPORTED and not is_right
        if is_wrong:
            wrong.append(cited)
    return wrong


def _jointly_needed(claim: CheckedClaim) -> set[Optional[int]]:
    """The cited sources with a part of the evidence, if none is enough and together they are."""
    cited = {each["source_index"] for each in claim["citations"]} - {None}
    if len(cited) < 2 or any(each["verdict"] == SUPPORTED for each in claim["citations"]):
        return set()
    giving = {place for place in cited if _covered(claim, [place])}
    every = {each["source_index"] for each in claim["evidence"]}
    is_enough = len(giving) > 1 and _covered(claim, giving) == _covered(claim, every)
    return giving if is_enough else set()


def _covered(claim: CheckedClaim, places: Collection[Optional[int]]) -> set[str]:
    """The claim's content words that the evidence from some sources has."""
    texts = [each["text"] for each in claim["evidence"] if each["source_index"] in places]
    return set(content_of(claim["text"]) & content_of(" ".join(texts)))


def _is_within(mark: str, sources: Sequence[Source]) -> bool:
    """
    Whether a mark names something inside a source: an address or a title that stands there, or one
    of the numbered passages that a pipeline has joined into its only source.
    """
    if _NUMBERS.fullmatch(mark):
        numbers = regex.findall(r"\d+", mark)
        return len(sources) == 1 and all(_has_passage(sources[0].text, n) for n in numbers)
    address, named = _ADDRESS.search(mark), _NAME.match(mark)
    name = (address[0] if address else named["name"] if named else mark).lower()
    is_long = len(name) > 3  # A short one stands in any text by chance.
    return is_long and any(name in f"{each.name} {each.text}".lower() for each in sources)


def _has_passage(text: str, number: str) -> bool:
    heading = rf"^[\s#*]*(?:\[{number}\]|{number}[.:)]\s)|\b{_KIND}(?: id)?[ :=#\[\"]*{number}\b"
    return bool(regex.search(heading, text, regex.IGNORECASE | regex.MULTILINE))
