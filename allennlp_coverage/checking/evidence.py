"""Picks the few sentences of a source that cover a claim."""

import math
from itertools import pairwise
from typing import Union

import numpy

from allennlp_coverage.text.sentences import WORD, parts, sentences
from allennlp_coverage.text.spelling import Memo, spelling

# A longer sentence is read in windows, so that several fit a model together.
LONGEST_SENTENCE = 100

# A word or a bigram.
Term = Union[str, tuple[str, str]]

spelled = Memo(spelling, 2**17).__getitem__


def terms_of(text: str) -> list[Term]:
    """Each distinct one, in the text's order."""
    words = list(map(spelled, WORD.findall(text)))
    return list(dict.fromkeys([*words, *pairwise(words)]))


class SourceIndex:
    """Which sentences have each term. A term weighs more the fewer sentences have it."""

    def __init__(self, source: str, language: str = "en") -> None:
        whole = sentences(source, language)
        self.spans = [part for each in whole for part in parts(source, each, LONGEST_SENTENCE)]
        self._places: dict[Term, list[int]] = {}
        for number, span in enumerate(self.spans):
            for term in terms_of(span.of(source)):
                self._places.setdefault(term, []).append(number)

    def pick(self, claim: str, most: int) -> list[int]:
        """
        The sentences' numbers, the best first. Each covers the most weight that those before it
        leave uncovered. If the source has no word of the claim, it is the first sentence alone.
        """
        left = [numpy.array(self._places[term]) for term in terms_of(claim) if term in self._places]
        picked: list[int] = []
        while len(picked) < most and (left or not picked):
            gains = numpy.zeros(len(self.spans))
            for places in left:
                gains[places] += math.log((len(self.spans) + 1) / (len(places) + 0.5))
            picked.append(int(gains.round(9).argmax()))
            left = [places for places in left if picked[-1] not in places]
        return picked

    def uncovered(self, claim: str) -> list[str]:
        """The claim's words, as it writes them, that the source has nowhere."""
        words = dict.fromkeys(WORD.findall(claim))
        return [word for word in words if spelled(word) not in self._places]
