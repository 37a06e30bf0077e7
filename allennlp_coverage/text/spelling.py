"""
What makes two words the same word, for the vector table and the `same_word` feature alike.

Saved models depend on the exact results of `spelling` and `spelling_id`.
"""

import hashlib
import unicodedata
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy

T = TypeVar("T")


class Memo(dict[str, T]):
    """
    A cache in which `memo[text]` is `function(text)`.

    It empties itself when it has `size` entries, which is cheaper than tracking their use.
    """

    def __init__(self, function: Callable[[str], T], size: int) -> None:
        self._function, self._size = function, size

    def __missing__(self, text: str) -> T:
        if len(self) >= self._size:
            self.clear()
        value = self[text] = self._function(text)
        return value


PADDING_ID = 0

# Curly quotes, and the hyphens and en dash that word processors put for "-".
_PLAIN_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013", "''\"\"--")


def spelling(word: str) -> str:
    """The word in lower case, with Unicode's variant forms and typographic marks made plain."""
    return unicodedata.normalize("NFKC", word).lower().translate(_PLAIN_PUNCTUATION)


def _hash(word: str) -> int:
    digest = hashlib.blake2b(spelling(word).encode(), digest_size=8).digest()
    of_63_bits = int.from_bytes(digest, "little") >> 1
    return max(of_63_bits, PADDING_ID + 1)


# A positive 63-bit hash of a word's spelling, the same in every process.
spelling_id = Memo(_hash, 2**17).__getitem__


def spelling_ids(texts: Sequence[Sequence[str]], length: int = 0) -> numpy.ndarray:
    """Each word's id, padded to `length` or else to the longest text. Shape: (num_texts, length)"""
    ids = numpy.full((len(texts), length or max(map(len, texts))), PADDING_ID, numpy.int64)
    for row, words in zip(ids, texts, strict=True):
        row[: len(words)] = [spelling_id(word) for word in words]
    return ids
