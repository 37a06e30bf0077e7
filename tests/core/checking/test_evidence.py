import math
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from allennlp_coverage.checking.sources.index import SourceIndex
from allennlp_coverage.checking.sources.source import Source
from allennlp_coverage.text.sentences import WORD, sentences


@pytest.mark.parametrize(
    "expected",
    [
        ["Mr. Moss paid $3.50 at 5 p.m. in the U.S. today.", '"Why?"', "(Nobody knows.)"],
        ["A line that is\r\nwrapped.", "the next one!"],
        ["It shut.\n", "It opened!\n", "'Yes.'"],
        ["A title\n\n", "Its text"],
        ["# A heading\n", "Two things:\n", "- one thing\n", "2. Another thing"],
        ["猫在睡觉。", "狗在叫\uff01"],
    ],
)
def test_sentences(expected):
    text = " ".join(expected)
    text = text.replace("\n ", "\n").replace("。 ", "。")
    assert [each.of(text) for each in sentences(text)] == [each.strip() for each in expected]


@given(st.text('ab1.!"( \n\r-#。', max_size=60))
def test_every_word_is_in_one_sentence(text):
    spans = sentences(text)
    assert all(one.end <= other.start for one, other in pairwise(spans))
    assert [word for each in spans for word in WORD.findall(each.of(text))] == WORD.findall(text)


def index_of(text):
    return SourceIndex([Source("1", text)])


def test_a_long_sentence_is_indexed_to_its_end():
    source = " ".join(f"w{number}" for number in range(1000))
    index = index_of(source)
    (best,) = index.pick("w998 w999", 3)
    assert index.passages[best].text.endswith("w998 w999")
    assert max(len(each.text.split()) for each in index.passages) == 100


WORDS = st.lists(st.sampled_from("cat dog bird fish cow".split()), min_size=1, max_size=5)


@given(st.lists(WORDS, min_size=1, max_size=8), WORDS, st.integers(1, 4))
def test_the_picks_against_a_plain_loop(source, claim, most):
    held = [{*words, *pairwise(words)} for words in source]

    def weight(terms):
        counts = (sum(term in each for each in held) for term in terms)
        return round(sum(math.log((len(held) + 1) / (n + 0.5)) for n in counts if n), 9)

    left, expected = {*claim, *pairwise(claim)}, []
    for _ in range(most):
        gains = [weight(left & each) * bool(left & each & {*claim}) for each in held]
        if not max(gains):
            break
        expected.append(gains.index(max(gains)))
        left -= held[expected[-1]]
    expected = [each for each in expected if {*claim} <= held[each]][:1] or expected
    index = index_of(" ".join(" ".join(words).title() + "!" for words in source))
    assert index.pick(" ".join(claim), most) == expected


def test_uncovered_words_are_those_that_the_source_has_nowhere():
    index = index_of("Ada paid 3.5 million. The café closed in 1,999 days.")
    assert index.uncovered("ADA paid 5.3 million; Cafe\u0301 Moss closed, Moss!") == ["5.3", "Moss"]


def test_a_text_without_capitals_has_sentences_too():
    text = "it rained. the bank shut at 3.5 per cent. why?"
    assert [each.of(text) for each in sentences(text)] == [
        "it rained.",
        "the bank shut at 3.5 per cent.",
        "why?",
    ]
