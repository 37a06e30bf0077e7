"""Picks the few passages of some sources that cover a claim."""

import math
from collections.abc import Sequence

import numpy

from allennlp_coverage.checking.sources.passages import Passage
from allennlp_coverage.checking.sources.source import Source, passages_of
from allennlp_coverage.text.sentences import WORD
from allennlp_coverage.text.spelling import spelling
from allennlp_coverage.text.terms import Term, content_of, is_content, terms_of


class SourceIndex:
    """Which passages have each term. A term weighs more the fewer passages have it."""

    def __init__(self, sources: Sequence[Source], language: str = "en") -> None:
        self.sources, self.passages = sources, list[Passage]()
        self.texts = texts = [each.text for each in sources]
        for number, source in enumerate(sources):
            self.passages += passages_of(source, number, language)
        places: dict[Term, list[int]] = {}
        for number, passage in enumerate(self.passages):
            for term in terms_of(passage.text):
                places.setdefault(term, []).append(number)
        self._places = places
        self._words = set(map(spelling, {word for text in texts for word in WORD.findall(text)}))

    def has(self, term: Term) -> bool:
        return term in self._places

    def places(self, term: Term) -> list[int]:
        """The numbers of the passages that have the term."""
        return self._places.get(term, [])

    def weight(self, term: Term) -> float:
        return math.log((len(self.passages) + 1) / (len(self.places(term)) + 0.5))

    def uncovered(self, claim: str) -> list[str]:
        """The claim's words, as it writes them, that the sources have nowhere."""
        words = dict.fromkeys(WORD.findall(claim))
        return [word for word in words if spelling(word) not in self._words]

    def pick(self, claim: str, most: int) -> list[int]:
        """
        The passages' numbers, the best first. Each covers the most weight that those before it
        leave uncovered, and with that a word of the claim's content. One that has all of the
        content stands alone.
        """
        left = {term: numpy.array(self._places[term]) for term in terms_of(claim) if self.has(term)}
        picked: list[int] = []
        while len(picked) < most:
            gains, is_relevant = numpy.zeros(len(self.passages)), numpy.zeros(len(self.passages))
            for term, places in left.items():
                gains[places] += self.weight(term)
                is_relevant[places] += is_content(term)
            gains = (gains * (is_relevant > 0)).round(9)
            if not gains.any():
                break
            picked.append(int(gains.argmax()))
            left = {term: places for term, places in left.items() if picked[-1] not in places}
        content = content_of(claim)
        whole = [n for n in picked if content <= content_of(self.passages[n].text)]
        return whole[:1] or picked
