"""The texts that most need a reader, as many as a page can hold."""

import bisect
from collections import Counter
from collections.abc import Iterator
from copy import copy
from typing import NamedTuple, Optional

from allennlp_coverage.checking.output.keys import ERROR, NO_CLAIMS, UNSUPPORTED
from allennlp_coverage.checking.output.results import CheckedText

MAX_TEXTS = 1000
# The texts and their sources count together. A source that several texts share counts once.
MAX_CHARACTERS = 50_000_000


class _Rank(NamedTuple):
    """A text's place on the page. The worse the text, the lower its rank."""

    group: int
    support: float
    # Its place in the input, from 1.
    number: int


class WorstTexts:
    """
    The worst of the texts that have been added.

    Iterating gives each with its place in the input, the worst first.
    """

    def __init__(self) -> None:
        self._kept: list[tuple[_Rank, CheckedText]] = []
        self._added = 0
        self._characters = 0
        # The rank of the worst text that has been left out. No better text is taken after that.
        self._limit: Optional[_Rank] = None
        # One copy of each source's text, and how often it is used.
        self._copies: dict[str, str] = {}
        self._uses = Counter[str]()

    def __iter__(self) -> Iterator[tuple[int, CheckedText]]:
        return ((rank.number, checked) for rank, checked in self._kept)

    def add(self, checked: CheckedText) -> None:
        """Keeps a `checked` text if it is among the worst, and drops better ones to make room."""
        self._added += 1
        rank = _Rank(_group(checked), checked["support"], self._added)
        if self._limit is not None and rank > self._limit:
            return
        bisect.insort(self._kept, (rank, self._held(checked)))
        while len(self._kept) > MAX_TEXTS or self._characters > MAX_CHARACTERS:
            self._limit, best = self._kept.pop()
            self._release(best)

    def _held(self, checked: CheckedText) -> CheckedText:
        """Counts a result's characters, and returns a copy that shares its sources with others."""
        self._characters += len(checked.document.text)
        sources = []
        for source in checked.document.sources:
            if source.text not in self._copies:
                self._copies[source.text] = source.text
                self._characters += len(source.text)
            self._uses[source.text] += 1
            sources.append(source._replace(text=self._copies[source.text]))
        held = copy(checked)
        held.document = checked.document._replace(sources=sources)
        return held

    def _release(self, checked: CheckedText) -> None:
        """Undoes `_held`."""
        self._characters -= len(checked.document.text)
        for source in checked.document.sources:
            self._uses[source.text] -= 1
            if not self._uses[source.text]:
                del self._uses[source.text], self._copies[source.text]
                self._characters -= len(source.text)


def _group(checked: CheckedText) -> int:
    """The number of the group in which the page lists a text. The lowest comes first."""
    if checked["verdict"] == ERROR:
        return 0
    if checked["verdict"] == UNSUPPORTED:
        return 1
    if checked["wrong_citations"]:
        return 2
    if checked["verdict"] == NO_CLAIMS:
        return 3
    return 4
