"""The default tokenizer."""

import re
import sys
from functools import cache
from itertools import chain, islice
from typing import Any, Optional
from unicodedata import normalize

import spacy

from allennlp_coverage.data.memo import Memo

# Plain letters, and perhaps a mark that spaCy's rules always split off. Most of a text is these.
_SIMPLE = re.compile(r"([A-Za-z]+)([,;:?!]|(?<=[a-z])\.)?")


def split_words(text: str, at_most: Optional[int] = None) -> list[str]:
    """
    spaCy's English rules, which need no download. Equal words are one string in memory.

    The rules work on what stands between spaces, so a common chunk is split only once.
    """
    words = islice(chain.from_iterable(map(_CHUNKS.__getitem__, text.split())), at_most)
    # The copy has no room to grow, which a data set would pay for in every row.
    return list(words).copy()


def _split_chunk(chunk: str) -> tuple[str, ...]:
    tokenizer = _spacy_tokenizer()
    simple = _SIMPLE.fullmatch(chunk)
    # Its `rules` are the exceptions, such as "cannot" and "Mr.".
    if simple and chunk not in tokenizer.rules and simple[1] not in tokenizer.rules:
        return (sys.intern(simple[1]), simple[2]) if simple[2] else (sys.intern(chunk),)
    # The rules know letters with accents, but not accents that are characters of their own.
    if chunk == normalize("NFD", chunk) != normalize("NFC", chunk):
        words = (normalize("NFD", token.text) for token in tokenizer(normalize("NFC", chunk)))
    else:
        words = (token.text for token in tokenizer(chunk))
    return tuple(map(sys.intern, words))


_CHUNKS = Memo(_split_chunk, 2**17)


@cache
def _spacy_tokenizer() -> Any:
    language: Any = spacy.blank("en")
    language.vocab.lex_attr_getters = {}  # Shapes, suffixes and the like, for every new word.
    return language.tokenizer
