"""Picks the few sentences of a source that cover a claim."""

from itertools import pairwise
from typing import Union

import numpy
from scipy.sparse import csr_matrix

from allennlp_coverage.text.sentences import WORD, parts, sentences
from allennlp_coverage.text.spelling import Memo, spelling

DEFAULT_EVIDENCE = 3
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
        self._numbers: dict[Term, int] = {}
        columns, starts = [], [0]
        for span in self.spans:
            for term in terms_of(span.of(source)):
                columns.append(self._numbers.setdefault(term, len(self._numbers)))
            starts.append(len(columns))
        # Shape: (num_sentences, num_terms)
        self._has = csr_matrix((numpy.ones(len(columns)), columns, starts)).tocsc()
        self._weights = numpy.log((len(self.spans) + 1) / (numpy.bincount(columns) + 0.5))

    def pick(self, claim: str, most: int) -> list[int]:
        """
        The sentences' numbers, the best first. Each covers the most weight that those before it
        leave uncovered. If the source has no word of the claim, it is the first sentence alone.
        """
        columns = [self._numbers[term] for term in terms_of(claim) if term in self._numbers]
        has, left = self._has[:, columns].tocsr(), self._weights[columns]
        picked: list[int] = []
        while len(picked) < most:
            gains = has @ left
            best = int(gains.round(9).argmax())
            if picked and not gains[best]:
                break
            picked.append(best)
            left[has.indices[has.indptr[best] : has.indptr[best + 1]]] = 0
        return picked

    def uncovered(self, claim: str) -> list[str]:
        """The claim's words, as it writes them, that the source has nowhere."""
        words = dict.fromkeys(WORD.findall(claim))
        return [word for word in words if spelled(word) not in self._numbers]
