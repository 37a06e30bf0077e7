"""How many words two texts share, by their spelling alone and whatever a model's tokenizer."""

from collections.abc import Hashable, Iterable, Sequence

import regex

from allennlp_coverage.data.text.spelling import spelling
from allennlp_coverage.data.text.word_splitting import UNSPACED

# Unlike that of `re`, this library's \w takes in the vowel signs of Indic scripts.
_WORD = regex.compile(rf"[^\W{UNSPACED}]+|\w")


def plain_words(text: str) -> list[str]:
    """Without case or punctuation. In a script without spaces, each character is a word."""
    return _WORD.findall(spelling(text))


def share_within(items: Sequence[Hashable], others: Iterable[Hashable]) -> float:
    """The share of the items that are among the others. Of no items, none is missing."""
    known = set(others)
    return sum(item in known for item in items) / len(items) if items else 1.0
