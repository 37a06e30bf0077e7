"""
Training pairs that differ in word order, made by rule from the training sentences.

The rules know a few English function words and no grammar, so some labels are wrong.
"""

import random
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import Optional

from spacy.lang.en.stop_words import STOP_WORDS

from allennlp_coverage.rows.labels import ENTAILMENT, NON_ENTAILMENT
from allennlp_coverage.rows.pairs import NliPair
from allennlp_coverage.text.words import split_words

MAX_WORDS = 40

_DETERMINERS = frozenset("the a an his her its their our my your".split())
_PREPOSITIONS = frozenset("in on at during after before for with by from since under".split())
_CONJUNCTIONS = frozenset(["and", "or"])
_ENDS = frozenset(".!?")

Words = list[str]


def with_reordered(rows: Iterable[NliPair], per_row: float) -> Iterator[NliPair]:
    """
    The rows, some followed by a generated pair. The same rows always give the same pairs.

    Fewer sentences suit the rules that keep the meaning, so the two labels take turns.
    """
    generator, owed, made = random.Random(0), 0.0, 0
    for row in rows:
        yield row
        owed += per_row
        if owed >= 1 and (pair := _reorder(row, keep=made % 2 == 1, generator=generator)):
            owed, made = owed - 1, made + 1
            yield pair


def _reorder(row: NliPair, keep: bool, generator: random.Random) -> Optional[NliPair]:
    """Starts from a pair that is an entailment: the row, or a sentence and itself."""
    sources = [(row.premise, row.premise), (row.hypothesis, row.hypothesis)]
    generator.shuffle(sources)
    if row.label == ENTAILMENT:
        sources.insert(0, (row.premise, row.hypothesis))
    for premise, hypothesis in sources:
        if max(len(premise), len(hypothesis)) > 10 * MAX_WORDS:
            continue
        known, words = split_words(premise), split_words(hypothesis)
        if max(len(known), len(words)) > MAX_WORDS:
            continue
        if keep:
            results = [*exchange_conjuncts(words), *postpone_opening(words)]
        else:
            results = list(exchange_nouns(words, set(map(str.lower, known))))
        if results:
            label = ENTAILMENT if keep else NON_ENTAILMENT
            return NliPair(premise, " ".join(generator.choice(results)), label, None, {}, row.where)
    return None


def exchange_nouns(words: Words, in_premise: set[str]) -> Iterator[Words]:
    """Breaks the meaning: "a dog bit the man" gives "the man bit a dog"."""
    lower = list(map(str.lower, words))
    phrases = []
    for start, word in enumerate(lower):
        end = start + 1
        while word in _DETERMINERS and end < len(lower) and _is_content(lower[end]):
            end += 1
        # A long run of content words probably holds the verb too.
        end = start + 2 if end - start > 3 else end
        if end - start > 1 and in_premise.issuperset(lower[start + 1 : end]):
            phrases.append((start, end))
    for (a, b), (c, d) in combinations(phrases, 2):
        joined = set(lower[b:c]) <= _CONJUNCTIONS | {","} or lower[c - 1] in _CONJUNCTIONS
        # "A is B" and "A and B" mean much the same either way round.
        if not joined and lower[b:c] not in (["is"], ["was"]) and lower[b - 1] != lower[d - 1]:
            yield words[:a] + words[c:d] + words[b:c] + words[a:b] + words[d:]


def exchange_conjuncts(words: Words) -> Iterator[Words]:
    """Keeps the meaning: "with (the) cats and (the) dogs ." gives "with dogs and cats ."."""
    lower = ["", "", *map(str.lower, words), "", ""]
    for middle in range(len(words)):
        if lower[middle + 2] not in _CONJUNCTIONS:
            continue
        width = 2 if lower[middle + 3] in _DETERMINERS else 1
        start, end = middle - width, middle + width + 1
        if start < 0 or end > len(words) or (width == 2 and lower[start + 2] not in _DETERMINERS):
            continue
        first, second = lower[middle + 1], lower[end + 1]
        alone = not _is_content(lower[start + 1]) and not _is_content(lower[end + 2])
        if alone and first != second and _is_content(first) and _is_content(second):
            exchanged = [*words[middle + 1 : end], words[middle], *words[start:middle]]
            yield words[:start] + exchanged + words[end:]


def postpone_opening(words: Words) -> Iterator[Words]:
    """Keeps the meaning: "In May , it rains ." gives "it rains In May ."."""
    if words.count(",") == 1 and words[0].lower() in _PREPOSITIONS:
        comma, end = words.index(","), len(words) - 1 if words[-1] in _ENDS else len(words)
        if comma > 1 and end - comma > 2:
            yield words[comma + 1 : end] + words[:comma] + words[end:]


def _is_content(word: str) -> bool:
    return word.isalpha() and word not in STOP_WORDS
