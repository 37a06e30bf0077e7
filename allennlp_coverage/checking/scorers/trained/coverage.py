"""
How well each word is covered. Training and serving both take their features from here.

Stored checkers depend on what each name means.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy

from allennlp_coverage.checking.scorers.trained.numbers import is_derived, values_of
from allennlp_coverage.checking.scorers.trained.search import SourceWords
from allennlp_coverage.checking.scorers.trained.vocabulary import Vocabulary
from allennlp_coverage.checking.sources.index import SourceIndex
from allennlp_coverage.text.terms import Terms, is_content, is_number

# By name, a value for each word.
Columns = dict[str, Sequence[float]]

_MATCHES = ("same_word", "pair_before", "pair_after", "triple", "value", "value_2")
# The evidence's words have the matches too, against the answer.
_OF_EVIDENCE = tuple(f"evidence_{name}" for name in _MATCHES)
FEATURES = (
    *_MATCHES,
    *_OF_EVIDENCE,
    *("source_word", "source_pair", "source_value", "source_value_2"),
    *("passage_word", "question_word"),
    *("missing_content", "missing_number", "missing_name", "derived_number"),
)


class Surroundings(NamedTuple):
    """What a claim's words are compared with."""

    source_index: SourceIndex
    source: SourceWords
    # The words of what the model reads, of the claim's best passages, and of the question.
    evidence: Sequence[str]
    passages: Sequence[Sequence[str]]
    question: Sequence[str]


def of_claim(words: Sequence[str], around: Surroundings, vocabulary: Vocabulary) -> Columns:
    """
    How well the evidence and the whole sources cover each word of a claim.

    # Parameters

    words : the claim's words.
    around : the evidence, the sources and the question.
    vocabulary : gives the vectors by which similar words match.
    """
    index, stem = around.source_index, around.source_index.terms.stem
    stems = list(map(stem, words))
    best = set(map(stem, around.passages[0])) if around.passages else set()
    asked = set(map(stem, around.question))
    missing = [is_content(term) and not index.has(term) for term in stems]
    pairs = [False, *map(index.has, pairwise(stems)), False]
    nearby = [word for passage in around.passages for word in passage]
    numbers = values_of([*around.question, *words, *nearby])

    columns = _matches(words, around.evidence, index.terms, vocabulary)
    columns |= _source_values(words, around.source)
    columns["source_word"] = _signs([index.has(term) for term in stems])
    columns["source_pair"] = _signs([before or after for before, after in pairwise(pairs)])
    columns["passage_word"] = _signs([term in best for term in stems])
    columns["question_word"] = [term in asked for term in stems]
    columns["missing_content"] = missing
    # The missing words, with "" in place of each other word.
    lacking = [word if lacks else "" for word, lacks in zip(words, missing, strict=True)]
    columns["missing_number"] = [bool(word) and is_number(stem(word)) for word in lacking]
    # A capital marks a name, except in the claim's first word.
    columns["missing_name"] = [at > 0 and word[:1].isupper() for at, word in enumerate(lacking)]
    columns["derived_number"] = [
        any(is_derived(value, numbers) for value in values_of([word])) for word in lacking
    ]
    return columns


def of_evidence(
    words: Sequence[str], answer: Sequence[str], terms: Terms, vocabulary: Vocabulary
) -> Columns:
    """
    How well the question and the answer cover each word of the evidence.

    # Parameters

    words : the evidence's words.
    answer : the words of the question and of the claims.
    terms : gives the stems by which equal words match.
    vocabulary : gives the vectors by which similar words match.
    """
    matches = _matches(words, answer, terms, vocabulary)
    return {f"evidence_{name}": column for name, column in matches.items()}


def _matches(
    words: Sequence[str], others: Sequence[str], terms: Terms, vocabulary: Vocabulary
) -> Columns:
    """Exact and soft matches of each word, and of the pairs and the triple that it is part of."""
    # Equal stems get equal numbers, so that numpy can compare them all at once.
    stem, numbers = terms.stem, dict[str, int]()
    own, other = (
        numpy.array([numbers.setdefault(stem(word), len(numbers)) for word in each])
        for each in (words, others)
    )
    # Each has a border, so that every word has two neighbours.
    # Shape: (num_words + 2, num_others + 2)
    same = numpy.pad(own[:, None] == other, 1)
    cosines = numpy.pad(vocabulary.vectors(words) @ vocabulary.vectors(others).T, 1)
    before, here, after = same[:-2, :-2], same[1:-1, 1:-1], same[2:, 2:]
    return {
        "same_word": _signs(here.any(axis=1)),
        "pair_before": _signs((before & here).any(axis=1)),
        "pair_after": _signs((here & after).any(axis=1)),
        "triple": _signs((before & here & after).any(axis=1)),
        "value": _scaled(cosines[1:-1, 1:-1].max(axis=1, initial=0)),
        "value_2": _scaled((cosines[1:-1, 1:-1] + cosines[2:, 2:]).max(axis=1, initial=0) / 2),
    }


def _source_values(words: Sequence[str], source: SourceWords) -> Columns:
    """The paper's C and C' against the whole sources. One word's cosines are held at a time."""
    values, pairs, following = [], [], None
    for word in reversed(words):
        cosines = source.similarities(word)
        both = cosines if following is None else cosines[:-1] + following[1:]
        values.append(cosines.max(initial=0))
        pairs.append(both.max(initial=0) / 2)
        following = cosines
    return {"source_value": _scaled(values[::-1]), "source_value_2": _scaled(pairs[::-1])}


def _signs(truths: Any) -> list[float]:
    """Truth values as 1 and -1. Zero is kept for a piece that is part of no word."""
    return [1.0 if each else -1.0 for each in truths]


def _scaled(cosines: Iterable[float]) -> list[float]:
    return [2 * float(each) - 1 for each in cosines]
