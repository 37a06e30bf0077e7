"""The saved rules split every chunk as spaCy does."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from allennlp_coverage.text.saved_rules import SavedRules, rules_of
from allennlp_coverage.text.words import spacy_tokenizer

MARKS = [*"()[]\"'.,;:!?-/$%&*<>=_~#@+°…—”’", "...", "--", "'s", "km", "http://", ".org", "US$"]  # noqa: RUF001
WORDS = ["a", "Go", "ÉTÉ", "cat", "1", "3.5", "www", "l", "😀"]


@pytest.mark.parametrize("code", ["en", "de"])
def test_chunks_of_words_marks_and_exceptions(code):
    spacy = spacy_tokenizer(code)
    saved = SavedRules(**json.loads(json.dumps(rules_of(code, spacy))))
    exceptions = sorted(each for each in spacy.rules if each.split() == [each])
    parts = st.one_of(*map(st.sampled_from, (MARKS, WORDS, exceptions)))

    @settings(max_examples=40)
    @given(st.lists(st.lists(parts, min_size=1, max_size=6).map("".join), min_size=20, max_size=20))
    def check(chunks):
        for chunk in chunks:
            assert saved(chunk) == [token.text for token in spacy(chunk)]

    check()
