"""Picks the few passages of some sources that cover a claim."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy
import regex

from allennlp_coverage.checking.sources.passages import Passage
from allennlp_coverage.checking.sources.source import Source, passages_of
from allennlp_coverage.text.sentences import WORD
from allennlp_coverage.text.spelling import spelling
from allennlp_coverage.text.terms import Term, content_of, is_content, is_number, terms_of

_CORRECTING = regex.compile(
    r"(?i)\b(?:correct(?:ion|ed)|updated?|erratum|actually|no longer|instead|mistaken?|wrong|moved"
    r"|rescheduled|postponed|changed|cancell?ed|withdrawn|retracted|revised|now)\b"
)
_MOST_RIVALS, _MOST_CANDIDATES = 2, 200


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

    def knows(self, phrase: str) -> bool:
        """Whether the phrase has content, and the sources all of it."""
        return bool(content := content_of(phrase)) and all(map(self.has, content))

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
                gains[places] += math.log((len(self.passages) + 1) / (len(places) + 0.5))
                is_relevant[places] += is_content(term)
            gains = (gains * (is_relevant > 0)).round(9)
            if not gains.any():
                break
            picked.append(int(gains.argmax()))
            left = {term: places for term, places in left.items() if picked[-1] not in places}
        content = content_of(claim)
        whole = [n for n in picked if content <= content_of(self.passages[n].text)]
        return whole[:1] or picked

    def rivals(self, claim: str, picked: Sequence[int]) -> list[int]:
        """The last passages after the picked ones that may say otherwise of the same thing."""
        content = set(filter(self.has, content_of(claim)))
        counts = Counter(n for term in content for n in self._places[term] if n > max(picked))
        close = (n for n in sorted(counts, reverse=True) if 2 * counts[n] >= len(content))
        rivals = (n for n in islice(close, _MOST_CANDIDATES) if self._is_rival(n, claim))
        return list(islice(rivals, _MOST_RIVALS))

    def borrowers(self, claim: str, picked: Sequence[int]) -> list[int]:
        """The picked passages that have most of the claim, and lack only names or numbers."""
        own = [self.passages[number] for number in picked]
        words = [*WORD.findall(claim), *(w for each in own for w in WORD.findall(each.text)[1:])]
        names = [word for word in words if word[0].isupper()]
        names += [owner.text for each in own for owner in each.owners]
        named = content_of(" ".join(names))
        content = content_of(claim)
        named.update(filter(is_number, content))
        missing = {n: content - content_of(self.passages[n].text) for n in picked}
        close = (n for n in picked if 0 < 2 * len(missing[n]) <= len(content))
        return [n for n in close if picked[1:] and missing[n] <= named]

    def _is_rival(self, number: int, claim: str) -> bool:
        """A passage that lacks a word may be about another thing, unless it is a correction."""
        missing = content_of(claim) - content_of(self.passages[number].text)
        named = {*_numbers_in_names(claim)}
        words = [term for term in missing if not is_number(term) or term in named]
        if any(_CORRECTING.search(each.text) for each in self.passages[number - 1 : number + 1]):
            return len(words) + bool(missing - {*words}) <= 1
        return not words and len(missing) <= 1


def _numbers_in_names(claim: str) -> Iterator[str]:
    for found in regex.findall(r"\p{Lu}\w* (\d+)", claim):
        yield from content_of(found)
