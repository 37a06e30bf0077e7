"""Finds the passages that cover a claim, by its own words or by similar ones."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy

from allennlp_coverage.checking.scorers.scorer import Task
from allennlp_coverage.checking.scorers.trained.vocabulary import Vocabulary
from allennlp_coverage.checking.sources.index import SourceIndex
from allennlp_coverage.text.terms import is_content, is_number

# The cosine at which a word starts to cover another, and the most that it counts for.
_UNRELATED, _BEST_SOFT_MATCH = 0.2, 0.8
# A word is less like its translation than like its synonym, so across languages less is asked.
_UNRELATED_ACROSS_LANGUAGES = 0.1
# Against a word of the claim, the weights of a pair of words and of a word of the question.
_PAIR_WEIGHT, _QUESTION_WEIGHT = 0.5, 0.3
# A word that a better passage covers still counts this much, so that a correction is found too.
_REPEATED = 0.3
# The passages that are ranked for a claim.
_MOST_HITS = 24


class Hit(NamedTuple):
    """The number of a passage that covers some of a claim, and how much it adds."""

    passage: int
    # The share of the claim's weight that it covers and no better passage does.
    gain: float


class SourceWords:
    """
    The words in an `index` of sources, in their order, with their vectors in the `vocabulary`.
    """

    def __init__(self, index: SourceIndex, vocabulary: Vocabulary) -> None:
        numbers: dict[str, int] = {}
        by_passage = []
        for passage in index.passages:
            # An empty word starts each passage, so none lacks words and no pair spans two.
            words = ["", *index.terms.words_of(passage.text)]
            by_passage.append([numbers.setdefault(word, len(numbers)) for word in words])
        self._vocabulary, self._vectors = vocabulary, vocabulary.vectors(list(numbers))
        self._words = numpy.array([each for own in by_passage for each in own], numpy.int32)
        self._starts = numpy.cumsum([0, *map(len, by_passage)])[:-1]

    def similarities(self, word: str) -> numpy.ndarray:
        """The word's cosine with each word of the sources, in their order."""
        return (self._vectors @ self._vocabulary.vectors([word])[0])[self._words]

    def soft_matches(self, word: str, unrelated: float) -> numpy.ndarray:
        """For each passage, from 0 to 1, how much like the word its closest word is."""
        closest = numpy.maximum.reduceat(self.similarities(word), self._starts)
        return ((closest - unrelated) / (1 - unrelated)).clip(0, 1)


def ranked(
    claim: Sequence[str], question: Sequence[str], task: Task, source: SourceWords
) -> list[Hit]:
    """
    The best passages for a claim's words and its question's, the best first.

    Each is the one that covers most weight, where what is already covered counts for little.

    `source` has the words of the sources of the `task`.
    """
    index = task.sources
    if not index.passages:
        return []
    stem = index.terms.stem
    unrelated = _UNRELATED_ACROSS_LANGUAGES if task.crosses_languages else _UNRELATED
    shares = dict.fromkeys(question, _QUESTION_WEIGHT) | dict.fromkeys(claim, 1.0)
    # For each term of the claim: how well each passage matches it, and its weight.
    rows, weights = [], []
    for word, share in shares.items():
        if is_content(term := stem(word)):
            row = numpy.zeros(len(index.passages), numpy.float32)
            if not is_number(term):  # Any two numbers are alike.
                row = _BEST_SOFT_MATCH * source.soft_matches(word, unrelated)
            row[index.places(term)] = 1
            rows.append(row)
            weights.append(share * numpy.log((len(row) + 1) / (row.sum() + 0.5)))
    for pair in dict.fromkeys(pairwise(map(stem, claim))):
        if index.has(pair) and any(map(is_content, pair)):
            rows.append(numpy.zeros(len(index.passages), numpy.float32))
            rows[-1][index.places(pair)] = 1
            weights.append(_PAIR_WEIGHT * index.weight(pair))
    if not rows:
        return []
    return _greedy(numpy.array(rows), numpy.array(weights) / sum(weights))


def _greedy(matches: numpy.ndarray, weights: numpy.ndarray) -> list[Hit]:
    """Ranks the passages one by one. `matches` has the shape (num_terms, num_passages)."""
    totals = weights @ matches
    # The best passage for a term is always a candidate, however little else it covers.
    best = numpy.argsort(-totals, kind="stable")[: 4 * _MOST_HITS]
    candidates = numpy.union1d(best, matches.argmax(axis=1))
    matches, totals = matches[:, candidates], totals[candidates]
    covered, hits = numpy.zeros(len(weights)), list[Hit]()
    for _ in range(min(_MOST_HITS, len(candidates))):
        gains = weights @ (matches - covered[:, None]).clip(min=0)
        chosen = ((1 - _REPEATED) * gains + _REPEATED * totals).round(6).argmax()
        hits.append(Hit(int(candidates[chosen]), float(gains[chosen])))
        covered = numpy.maximum(covered, matches[:, chosen])
        totals[chosen] = -numpy.inf  # It is not chosen again.
    return hits
