"""A result's offsets in UTF-16 units, which is how JavaScript counts."""

import re
from bisect import bisect_left
from functools import cache

from allennlp_coverage.checking.output.results import CheckedText

# The characters that take two units, such as most emoji.
_WIDE = re.compile("[\U00010000-\U0010ffff]")


def count_in_utf16(checked: CheckedText) -> None:
    """Changes the result in place."""

    @cache
    def wide_places(text: str) -> list[int]:
        return [each.start() for each in _WIDE.finditer(text)]

    def in_units(offsets: list[int], text: str) -> list[int]:
        return [place + bisect_left(wide_places(text), place) for place in offsets]

    text, sources = checked.document.text, checked.document.sources
    for claim in checked["claims"]:
        claim["spans"] = [in_units(span, text) for span in claim["spans"]]
        for each in (claim, *claim["citations"]):
            each["offsets"] = in_units(each["offsets"], text)
        for each in claim["evidence"]:
            each["offsets"] = in_units(each["offsets"], sources[each["source_index"]].text)
