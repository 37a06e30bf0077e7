"""Which of a claim's citations would mislead a reader."""

from collections.abc import Sequence

import regex

from allennlp_coverage.checking.output.keys import SUPPORTED, CheckedClaim, Cited
from allennlp_coverage.checking.sources.source import Source

_KIND = r"(?:source|passage|document|doc|reference|ref|context|citation)s?"
_ADDRESS = regex.compile(r"https?://[^\s)\]]+")
_NAME = regex.compile(rf"(?i)^\W*(?:{_KIND} ?: ?)?(?P<name>.*?)\W*$")
_NUMBERS = regex.compile(rf"(?i)(?:{_KIND}|and|[\W\d_])+")


def wrong_citations(claim: CheckedClaim, sources: Sequence[Source]) -> list[Cited]:
    """
    Those that name none of the sources, and of a supported claim those whose source does not
    support it.
    """
    wrong = []
    for cited in claim["citations"]:
        if cited["source_index"] is None:
            is_wrong = not _is_within(cited["text"], sources)
        else:
            is_wrong = claim["verdict"] == SUPPORTED and cited["verdict"] != SUPPORTED
        if is_wrong:
            wrong.append(cited)
    return wrong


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
