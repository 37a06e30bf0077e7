import pytest
from hypothesis import given
from hypothesis import strategies as st

from allennlp_coverage.checking.scorers.trained import coverage
from allennlp_coverage.checking.scorers.trained.numbers import is_derived
from allennlp_coverage.checking.scorers.trained.search import SourceWords
from allennlp_coverage.checking.sources.index import SourceIndex
from allennlp_coverage.checking.sources.source import Source
from allennlp_coverage.text.terms import Terms

words_of = Terms().words_of

WORDS = st.lists(st.sampled_from("cat kitten dog tea milk".split()), min_size=1, max_size=6)


def columns(vocabulary, claim, source, evidence, question=""):
    index = SourceIndex([Source("1", source)])
    read = words_of(evidence)
    around = coverage.Surroundings(
        index, SourceWords(index, vocabulary), read, [read], words_of(question)
    )
    return coverage.of_claim(words_of(claim), around, vocabulary)


@given(WORDS, WORDS, WORDS)
def test_the_matches_against_a_plain_loop(vocabulary, claim, evidence, unseen):
    def has(words, start, end):
        inside = start >= 0 and end <= len(claim)
        runs = [words[at : at + end - start] for at in range(len(words))]
        return 1 if inside and claim[start:end] in runs else -1

    def cosine(words, own, other):
        if own >= len(claim) or not 0 <= other < len(words):
            return 0
        first, second = vocabulary.vectors([claim[own], words[other]])
        return float(first @ second)

    def best(words, at, size, first=0):
        places = range(first, len(words))
        sums = [sum(cosine(words, at + n, other + n) for n in range(size)) for other in places]
        return 2 * max(0, *sums) / size - 1

    source = [*evidence, *unseen]
    found = columns(vocabulary, " ".join(claim), " ".join(source), " ".join(evidence))
    for at in range(len(claim)):
        expected = {
            "same_word": has(evidence, at, at + 1),
            "pair_before": has(evidence, at - 1, at + 1),
            "pair_after": has(evidence, at, at + 2),
            "triple": has(evidence, at - 1, at + 2),
            "value": best(evidence, at, 1),
            "value_2": best(evidence, at, 2),
            "source_word": has(source, at, at + 1),
            "source_pair": max(has(source, at - 1, at + 1), has(source, at, at + 2)),
            "source_value": best(source, at, 1),
        }
        assert {name: found[name][at] for name in expected} == pytest.approx(expected, abs=1e-5)


def test_the_kinds_of_missing_words(vocabulary):
    source = "Tea costs 4 euros. Milk costs 3 euros."
    found = columns(vocabulary, "Both cost Ada 7 or 50", source, source, "What does Ada pay?")
    kinds = ("missing_name", "missing_number", "derived_number", "question_word")
    assert [[at for at, each in enumerate(found[name]) if each] for name in kinds] == [
        [2],
        [3, 5],
        [3],
        [2],
    ]


def test_each_feature_is_computed(vocabulary):
    found = columns(vocabulary, "tea", "tea", "tea") | coverage.of_evidence(
        ["a"], [], Terms(), vocabulary
    )
    assert found.keys() == set(coverage.FEATURES)


@pytest.mark.parametrize(
    ("value", "given", "expected"),
    [
        (42, [30, 12], True),
        (18, [12, 30], True),
        (360, [30, 12], True),
        (2.5, [30, 12], True),
        (149, [14900], True),
        (16, [80, 20], True),
        (33, [40, 30], True),
        (43, [30, 12], False),
        (60, [30], False),
        (30, [], False),
    ],
)
def test_a_number_that_follows_from_others(value, given, expected):
    assert is_derived(value, given) == expected
