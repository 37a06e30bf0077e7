"""The default tokenizer."""

import re
import sys
from functools import cache, partial
from itertools import chain, islice
from typing import Any, Optional, Union
from unicodedata import normalize

from allennlp_coverage.data.text.memo import Memo
from allennlp_coverage.data.text.saved_rules import SavedRules

# Plain letters, and perhaps a mark that spaCy's rules always split off. Most of a text is these.
_SIMPLE = re.compile(r"([A-Za-z]+)([,;:?!]|(?<=[a-z])\.)?")
# Marks that the rules leave inside a word, as in "1931.[note" and "US$99".
_INNER_MARK = re.compile(r'([\[\](){}"\u201c\u201d\u2013\u2014$]|(?<=\D):(?=\d))')
# For a character class: Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese.
UNSPACED = r"\u0e00-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff\uf900-\ufaff"

# A code of spaCy's, or a language's rules as an exported model has them.
Language = Union[str, SavedRules]


def split_words(
    text: str, at_most: Optional[int] = None, split_marks: bool = False, language: Language = "en"
) -> list[str]:
    """
    spaCy's rules for a language, which need no download. Equal words are one string in memory.

    The rules work on what stands between spaces, so a common chunk is split only once.
    """
    split = _chunks(language, split_marks).__getitem__
    words = islice(chain.from_iterable(map(split, text.split())), at_most)
    # The copy has no room to grow, which a data set would pay for in every row.
    return list(words).copy()


def _split_chunk(language: Language, chunk: str) -> tuple[str, ...]:
    tokenizer = spacy_tokenizer(language) if isinstance(language, str) else language
    simple = _SIMPLE.fullmatch(chunk) if getattr(language, "code", language) == "en" else None
    # Its `rules` are the exceptions, such as "cannot" and "Mr.".
    if simple and chunk not in tokenizer.rules and simple[1] not in tokenizer.rules:
        return (sys.intern(simple[1]), simple[2]) if simple[2] else (sys.intern(chunk),)
    # The rules know letters with accents, but not accents that are characters of their own.
    if chunk == normalize("NFD", chunk) != normalize("NFC", chunk):
        words = (normalize("NFD", str(token)) for token in tokenizer(normalize("NFC", chunk)))
    else:
        words = (str(token) for token in tokenizer(chunk))
    return tuple(map(sys.intern, words))


def _split_finer(chunks: Memo[tuple[str, ...]], chunk: str) -> tuple[str, ...]:
    words: list[str] = []
    for word in chunks[chunk]:
        parts = _INNER_MARK.split(word) if re.search(r"\w", word) else ()
        words += [each for part in parts if part for each in chunks[part]] if parts[1:] else [word]
    return tuple(words)


@cache
def _chunks(language: Language, split_marks: bool) -> Memo[tuple[str, ...]]:
    if split_marks:
        return Memo(partial(_split_finer, _chunks(language, False)), 2**17)
    return Memo(partial(_split_chunk, language), 2**17)


@cache
def spacy_tokenizer(language: str) -> Any:
    import spacy  # It imports torch.

    blank: Any = spacy.blank(language)
    blank.vocab.lex_attr_getters = {}  # Shapes, suffixes and the like, for every new word.
    return blank.tokenizer
