"""What the head is told of a statement: the model's answer, and how well it is covered."""

import math
from collections.abc import Sequence
from itertools import pairwise

import regex

from allennlp_coverage.checking.scorers.head import Features
from allennlp_coverage.checking.scorers.reading import Answer
from allennlp_coverage.checking.sources.index import SourceIndex
from allennlp_coverage.text.sentences import share_within
from allennlp_coverage.text.terms import is_content, is_number

_NEGATION = regex.compile(r"(?i)\b(?:not|no|never|none|nor|neither|without|cannot)\b|n['\u2019]t\b")


def coverage(statement: str, evidence: str, index: SourceIndex) -> Features:
    """
    The features that say how well a statement's words are covered.

    A word is *missing* if the sources have it nowhere, and *unread* if the evidence lacks it.
    """
    stem = index.terms.stem
    words, read = index.terms.words_of(statement), index.terms.stems_of(evidence)
    stems = list(map(stem, words))
    content, bigrams = set(filter(is_content, stems)), list(pairwise(stems))
    names = {stem(word) for word in words[1:] if word[0].isupper()} & content
    missing, unread = {each for each in content if not index.has(each)}, content.difference(read)
    return {
        "missing": len(missing) / max(len(content), 1),
        "missing_count": math.log1p(len(missing)),
        "missing_number": any(map(is_number, missing)),
        "missing_name": bool(names & missing),
        "missing_bigrams": 1 - share_within(bigrams, [each for each in bigrams if index.has(each)]),
        "unread": len(unread) / max(len(content), 1),
        "unread_number": any(map(is_number, unread)),
        "unread_name": bool(names & unread),
        "unread_negation": bool(_NEGATION.search(statement)) and not _NEGATION.search(evidence),
        "unread_bigrams": 1 - share_within(bigrams, pairwise(read)),
        "jumps": _jumps(stems, read),
        # It is 0 for evidence of a usual length.
        "length": math.log1p(len(read)) - 4,
    }


def _jumps(stems: Sequence[str], read: Sequence[str]) -> float:
    """The share of covered words whose match does not follow closely on that of the one before."""
    places: dict[str, list[int]] = {}
    for place, each in enumerate(filter(is_content, read)):
        places.setdefault(each, []).append(place)
    steps = list(pairwise(places[each] for each in stems if each in places))
    if not steps:
        return 0.0
    close = [step for step in steps if _follows_closely(*step)]
    return 1 - len(close) / len(steps)


def _follows_closely(first_places: list[int], second_places: list[int]) -> bool:
    """Whether the second word stands anywhere within three words after the first."""
    return any(0 < second - first <= 3 for first in first_places for second in second_places)


def logit(chance: float, floor: float = 1e-4) -> float:
    """The log odds of a probability, which is kept `floor` away from 0 and 1."""
    chance = min(max(chance, floor), 1 - floor)
    return math.log(chance / (1 - chance))


def of_answer(answer: Answer) -> Features:
    """An inference model's answer as features, scaled to about the size of the others."""
    return {
        "entailment": logit(answer.entailment) / 4,
        "contradiction": logit(answer.contradiction) / 4,
    }
