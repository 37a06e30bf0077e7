"""
Training pairs that differ in word order, made by rule from the training sentences.

The rules know a few English function words and no grammar, so some labels are wrong.
"""

import random
from collections.abc import Iterable, Iterator
from itertools import combinations, takewhile
from typing import Optional

from spacy.lang.en.stop_words import STOP_WORDS

from allennlp_coverage.rows.labels import ENTAILMENT, NON_ENTAILMENT
from allennlp_coverage.rows.pairs import NliPair
from allennlp_coverage.text.words import split_words

# A longer sentence is not reordered. Its characters are counted first, to spare the tokenizer.
_MAX_WORDS = 40
_MAX_CHARACTERS = 10 * _MAX_WORDS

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
    generator = random.Random(0)
    pairs_owed = 0.0
    keeps_meaning = False
    for row in rows:
        yield row
        pairs_owed += per_row
        if pairs_owed < 1:
            continue
        if pair := _reorder(row, keeps_meaning, generator):
            yield pair
            pairs_owed -= 1
            keeps_meaning = not keeps_meaning


def _reorder(row: NliPair, keeps_meaning: bool, generator: random.Random) -> Optional[NliPair]:
    """
    A pair with a reordered hypothesis, or None if no rule applies.

    It starts from a pair that is an entailment: the row, or one of its sentences and itself.
    """
    sources = [(row.premise, row.premise), (row.hypothesis, row.hypothesis)]
    generator.shuffle(sources)
    if row.label == ENTAILMENT:
        sources.insert(0, (row.premise, row.hypothesis))
    for premise, hypothesis in sources:
        if max(len(premise), len(hypothesis)) > _MAX_CHARACTERS:
            continue
        premise_words, words = split_words(premise), split_words(hypothesis)
        if max(len(premise_words), len(words)) > _MAX_WORDS:
            continue
        if keeps_meaning:
            results = [*exchange_conjuncts(words), *postpone_opening(words)]
        else:
            results = list(exchange_nouns(words, set(map(str.lower, premise_words))))
        if results:
            reordered = " ".join(generator.choice(results))
            label = ENTAILMENT if keeps_meaning else NON_ENTAILMENT
            return NliPair(premise, reordered, label, None, {}, row.where)
    return None


def exchange_nouns(words: Words, in_premise: set[str]) -> Iterator[Words]:
    """
    Yields the sentence's `words` with two noun phrases exchanged, which breaks its meaning.

    So "a dog bit the man" gives "the man bit a dog". A phrase counts only if its words are among
    those `in_premise`.
    """
    lower = list(map(str.lower, words))
    for first, second in combinations(_noun_phrases(lower, in_premise), 2):
        between = slice(first.stop, second.start)
        # "A and B" and "A is B" mean much the same either way round.
        is_list = (
            set(lower[between]) <= _CONJUNCTIONS | {","} or lower[second.start - 1] in _CONJUNCTIONS
        )
        is_equation = lower[between] in (["is"], ["was"])
        have_one_noun = lower[first][-1] == lower[second][-1]
        if not (is_list or is_equation or have_one_noun):
            exchanged = words[second] + words[between] + words[first]
            yield words[: first.start] + exchanged + words[second.stop :]


def _noun_phrases(lower: Words, in_premise: set[str]) -> Iterator[slice]:
    """The places of each determiner with one or two content words that the premise has too."""
    for start, word in enumerate(lower):
        if word not in _DETERMINERS:
            continue
        content = list(takewhile(_is_content, lower[start + 1 :]))
        if len(content) > 2:  # So long a run probably holds the verb too.
            content = content[:1]
        if content and in_premise.issuperset(content):
            yield slice(start, start + 1 + len(content))


def exchange_conjuncts(words: Words) -> Iterator[Words]:
    """
    Yields the `words` with the two sides of a conjunction exchanged, which keeps their meaning.

    So "with cats and dogs ." gives "with dogs and cats .". Each side is one content word, or both
    sides are a determiner and a content word.
    """

    def word_at(place: int) -> str:
        return words[place].lower() if 0 <= place < len(words) else ""

    for middle in range(len(words)):
        if word_at(middle) not in _CONJUNCTIONS:
            continue
        has_determiner = word_at(middle + 1) in _DETERMINERS
        width = 2 if has_determiner else 1
        start, end = middle - width, middle + width + 1
        if has_determiner and word_at(start) not in _DETERMINERS:
            continue
        first, second = word_at(middle - 1), word_at(end - 1)
        are_two_words = first != second and _is_content(first) and _is_content(second)
        stand_alone = not _is_content(word_at(start - 1)) and not _is_content(word_at(end))
        if are_two_words and stand_alone:
            exchanged = [*words[middle + 1 : end], words[middle], *words[start:middle]]
            yield words[:start] + exchanged + words[end:]


def postpone_opening(words: Words) -> Iterator[Words]:
    """
    Yields the `words` with their opening phrase moved to the end, which keeps their meaning.

    So "In May , it rains ." gives "it rains In May .".
    """
    if words.count(",") != 1 or words[0].lower() not in _PREPOSITIONS:
        return
    comma = words.index(",")
    end = len(words) - 1 if words[-1] in _ENDS else len(words)
    opening, clause, final_mark = words[:comma], words[comma + 1 : end], words[end:]
    if len(opening) > 1 and len(clause) > 1:
        yield clause + opening + final_mark


def _is_content(word: str) -> bool:
    return word.isalpha() and word not in STOP_WORDS
