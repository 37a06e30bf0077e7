"""The default tokenizer."""

import sys
from functools import cache, lru_cache
from itertools import chain
from typing import Any

import spacy


def split_words(text: str) -> list[str]:
    """
    spaCy's English rules, which need no download. Equal words are one string in memory.

    The rules work on what stands between spaces, so each such chunk is split only once.
    """
    return list(chain.from_iterable(map(_split_chunk, text.split())))


@lru_cache(maxsize=2**18)
def _split_chunk(chunk: str) -> tuple[str, ...]:
    tokenizer = _spacy_tokenizer()
    # Only a listed exception, such as "cannot", splits a run of plain letters.
    if chunk.isascii() and chunk.isalpha() and chunk not in tokenizer.rules:
        return (sys.intern(chunk),)
    return tuple(sys.intern(token.text) for token in tokenizer(chunk))


@cache
def _spacy_tokenizer() -> Any:
    return spacy.blank("en").tokenizer
