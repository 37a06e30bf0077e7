"""Picks the few passages of some sources that cover a claim."""

import math
from collections.abc import Sequence
from typing import Optional

import numpy

from allennlp_coverage.checking.sources.passages import Passage
from allennlp_coverage.checking.sources.source import Source, passages_of
from allennlp_coverage.text.languages import ENGLISH
from allennlp_coverage.text.sentences import WORD
from allennlp_coverage.text.spelling import spelling
from allennlp_coverage.text.terms import Divider, Term, Terms, is_content


class SourceIndex:
    """
    The passages of some sources, and which of them have each term.

    # Parameters

    language : by whose rules the sources are split. Claims are stemmed in it too.
    divider : as for `Terms`.
    """

    def __init__(
        self, sources: Sequence[Source], language: str = ENGLISH, divider: Optional[Divider] = None
    ) -> None:
        self.sources = sources
        self.terms = Terms(language, divider)
        self.texts = [source.text for source in sources]
        self.passages: list[Passage] = []
        for number, source in enumerate(sources):
            self.passages += passages_of(source, number, language)
        self._places: dict[Term, list[int]] = {}
        for number, passage in enumerate(self.passages):
            for term in self.terms.terms_of(passage.text):
                self._places.setdefault(term, []).append(number)
        written = {word for text in self.texts for word in WORD.findall(text)}
        self._words = set(map(spelling, written))

    def has(self, term: Term) -> bool:
        """Whether the `term` stands anywhere in the sources."""
        return term in self._places

    def places(self, term: Term) -> list[int]:
        """The numbers of the passages that have the term."""
        return self._places.get(term, [])

    def weight(self, term: Term) -> float:
        """A term weighs more the fewer passages have it."""
        return math.log((len(self.passages) + 1) / (len(self.places(term)) + 0.5))

    def uncovered(self, claim: str) -> list[str]:
        """The claim's words, as it writes them, that the sources have nowhere."""
        words = dict.fromkeys(WORD.findall(claim))
        return [word for word in words if spelling(word) not in self._words]

    def pick(self, claim: str, most: int) -> list[int]:
        """
        The numbers of the passages that cover a claim, the best first.

        Each covers the most weight that those before it leave uncovered, and must have a content
        word among that. A passage that has all of the claim's content is picked alone.
        """
        terms = filter(self.has, self.terms.terms_of(claim))
        left = {term: numpy.array(self._places[term]) for term in terms}
        picked: list[int] = []
        while len(picked) < most:
            gains = numpy.zeros(len(self.passages))
            has_content = numpy.zeros(len(self.passages), bool)
            for term, places in left.items():
                gains[places] += self.weight(term)
                has_content[places] |= is_content(term)
            gains = numpy.where(has_content, gains.round(9), 0)
            if not gains.any():
                break
            picked.append(int(gains.argmax()))
            left = {term: places for term, places in left.items() if picked[-1] not in places}
        content = self.terms.content_of(claim)
        for number in picked:
            if content <= self.terms.content_of(self.passages[number].text):
                return [number]
        return picked
