"""What goes into `Coverage` and what comes out."""

from typing import NamedTuple, Optional

import torch


class Text(NamedTuple):
    """A padded batch of texts. Every text needs at least one real word."""

    # Shape: (batch_size, length, width)
    vectors: torch.Tensor
    # True on real words. Shape: (batch_size, length)
    mask: torch.BoolTensor
    # Integers that are equal where words are spelled alike; for `same_word` and its kin.
    # Shape: (batch_size, length)
    spellings: Optional[torch.Tensor] = None

    def with_vectors(self, vectors: torch.Tensor) -> "Text":
        return self._replace(vectors=vectors)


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
