"""Which of a claim's citations would mislead a reader."""

from collections.abc import Sequence

import regex

from allennlp_coverage.checking.output.keys import SUPPORTED, CheckedClaim, Cited
from allennlp_coverage.checking.sources.source import Source

# The words that may stand before a source's name or number, as in "[Document 2]".
_KIND = r"(?:source|passage|document|doc|reference|ref|context|citation)s?"
_ADDRESS = regex.compile(r"https?://[^\s)\]]+")
# A mark such as "[Source: Annual report]".
_NAME = regex.compile(rf"(?i)^\W*(?:{_KIND} ?: ?)?(?P<name>.*?)\W*$")
# A mark such as "[1, 2]" or "(passages 1 and 2)".
_NUMBERS = regex.compile(rf"(?i)(?:{_KIND}|and|[\W\d_])+")
# A shorter name stands in any text by chance.
_SHORTEST_NAME = 4


def wrong_citations(claim: CheckedClaim, sources: Sequence[Source]) -> list[Cited]:
    """
    The citations of a claim that are wrong.

    A citation is wrong if it names no source and nothing within one. It is also wrong if its claim
    is supported, but not by the source that it names.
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
        if len(sources) != 1:
            return False
        numbers = regex.findall(r"\d+", mark)
        return all(_has_passage(sources[0].text, number) for number in numbers)
    name = _name_in(mark).lower()
    if len(name) < _SHORTEST_NAME:
        return False
    return any(name in f"{source.name} {source.text}".lower() for source in sources)


def _name_in(mark: str) -> str:
    """The address or the title that a mark gives, without its brackets."""
    if address := _ADDRESS.search(mark):
        return address[0]
    if named := _NAME.match(mark):
        return named["name"]
    return mark


def _has_passage(text: str, number: str) -> bool:
    """Whether a text has a passage with this number, such as "[2]", "2." or "Passage 2"."""
    at_line_start = rf"^[\s#*]*(?:\[{number}\]|{number}[.:)]\s)"
    after_kind = rf"\b{_KIND}(?: id)?[ :=#\[\"]*{number}\b"
    pattern = f"{at_line_start}|{after_kind}"
    return bool(regex.search(pattern, text, regex.IGNORECASE | regex.MULTILINE))
