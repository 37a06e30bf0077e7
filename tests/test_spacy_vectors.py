import runpy

import numpy
from spacy.vocab import Vocab

from tests.helpers import ROOT


def test_each_lower_case_word_gets_one_line():
    lines = runpy.run_path(str(ROOT / "benchmarks" / "spacy_vectors.py"))["lines"]
    vocab = Vocab()
    for value, word in enumerate(["Dog", "dog", "DOG", "Rome", "ROME", "two words", " ", "x "]):
        vocab.set_vector(word, numpy.array([value, 1 / 3], dtype="float32"))
    assert list(lines(vocab)) == ["dog 1 0.33333\n", "rome 3 0.33333\n"]
