"""What goes into `Coverage` and what comes out."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Optional

import torch


class _Tensors(NamedTuple):
    # Shape: (batch_size, length, width)
    vectors: torch.Tensor
    # True on real words. Shape: (batch_size, length)
    mask: torch.BoolTensor
    # Integers that are equal where words are spelled alike; for `same_word` and its kin.
    # Shape: (batch_size, length)
    spellings: Optional[torch.Tensor] = None


class Text(_Tensors):
    """
    A padded batch of texts, each with at least one real word. It unpacks as its three tensors.

    `words` has each text's real words as written, for typed coverage or a feature of your own.
    """

    words: Optional[Sequence[Sequence[str]]] = None
    # What `Relations` has found. Shape: (batch_size, length, num_relations)
    relations: Optional[torch.Tensor] = None

    def __new__(
        cls,
        vectors: torch.Tensor,
        mask: torch.BoolTensor,
        spellings: Optional[torch.Tensor] = None,
        words: Optional[Sequence[Sequence[str]]] = None,
        relations: Optional[torch.Tensor] = None,
    ) -> "Text":
        text = super().__new__(cls, vectors, mask, spellings)
        text.words, text.relations = words, relations
        return text

    def for_each_word(self, function: Callable[[str], float]) -> torch.Tensor:
        """The function's value for each word, and 0 on padding. Shape: (batch_size, length)"""
        if self.words is None:
            raise ValueError("This feature needs the `words` of both texts.")
        length = self.mask.size(1)
        rows = [
            [*map(float, map(function, row)), *[0.0] * (length - len(row))] for row in self.words
        ]
        return self.vectors.new_tensor(rows)

    def with_vectors(self, vectors: torch.Tensor) -> "Text":
        return Text(vectors, self.mask, self.spellings, self.words, self.relations)


def same_spellings(text: Text, other: Text) -> torch.Tensor:
    """Which real words are spelled alike. Shape: (batch_size, length, other_length)"""
    if text.spellings is None or other.spellings is None:
        raise ValueError("A feature such as 'same_word' needs the `spellings` of both texts.")
    same = text.spellings.unsqueeze(2) == other.spellings.unsqueeze(1)
    return same & text.mask.unsqueeze(2) & other.mask.unsqueeze(1)


class TextCoverage(NamedTuple):
    """How well the other text covers each word of this one. Padded rows hold zeros."""

    # What the next layer reads. Shape: (batch_size, length, num_features)
    features: torch.Tensor
    # The same before scaling; None for a text that is not covered.
    raw_features: Optional[torch.Tensor] = None
    # Where the most similar word stands in the other text; None for a text that is not covered.
    # Shape: (batch_size, length)
    covered_by: Optional[torch.Tensor] = None


class PairCoverage(NamedTuple):
    """In question answering the passage is the premise and the question the hypothesis."""

    premise: TextCoverage
    hypothesis: TextCoverage
    feature_names: tuple[str, ...]
