"""A result's offsets in UTF-16 units, which is how JavaScript counts."""

import re
from bisect import bisect_left
from functools import cache

from allennlp_coverage.checking.output.results import CheckedText

# The characters that take two units, such as most emoji.
_WIDE = re.compile("[\U00010000-\U0010ffff]")


def count_in_utf16(checked: CheckedText) -> None:
    """Changes all of a result's offsets, in place, from characters to UTF-16 units."""

    @cache
    def wide_places(text: str) -> list[int]:
        return [match.start() for match in _WIDE.finditer(text)]

    def in_units(offsets: list[int], text: str) -> list[int]:
        """Each offset grows by the number of wide characters before it."""
        return [place + bisect_left(wide_places(text), place) for place in offsets]

    text, sources = checked.document.text, checked.document.sources
    for claim in checked["claims"]:
        claim["spans"] = [in_units(span, text) for span in claim["spans"]]
        claim["offsets"] = in_units(claim["offsets"], text)
        for cited in claim["citations"]:
            cited["offsets"] = in_units(cited["offsets"], text)
        for passage in claim["evidence"]:
            source = sources[passage["source_index"]]
            passage["offsets"] = in_units(passage["offsets"], source.text)
