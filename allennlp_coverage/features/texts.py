"""What goes into `Coverage` and what comes out."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Optional

import torch


class Text(NamedTuple):
    """
    A padded batch of texts, each with at least one real word.

    # Parameters

    vectors : a vector for each word, of shape (batch_size, length, width).
    mask : true on real words, and of shape (batch_size, length).
    spellings : integers of the mask's shape, which are equal where words are spelled alike.
        Features such as `same_word` need them.
    words : each text's real words as written, for typed coverage or a feature of your own.
    relations : what typed coverage has found, of shape (batch_size, length, num_relations).
        `Coverage` fills it in.
    """

    vectors: torch.Tensor
    mask: torch.BoolTensor
    spellings: Optional[torch.Tensor] = None
    words: Optional[Sequence[Sequence[str]]] = None
    relations: Optional[torch.Tensor] = None

    def for_each_word(self, function: Callable[[str], float]) -> torch.Tensor:
        """
        A tensor of shape (batch_size, length), with a number for each word and 0 on padding.

        # Parameters

        function : takes a word as it is written, and returns its number.
        """
        if self.words is None:
            raise ValueError("This feature needs the `words` of both texts.")
        length = self.mask.size(1)
        rows = []
        for words in self.words:
            values = [float(function(word)) for word in words]
            rows.append(values + [0.0] * (length - len(values)))
        return self.vectors.new_tensor(rows)

    def with_vectors(self, vectors: torch.Tensor) -> "Text":
        """The same words with other `vectors`, such as those that an encoder has made of them."""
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
    """
    The coverage of both texts of a batch of pairs.

    In question answering the passage is the premise, and the question is the hypothesis.
    """

    premise: TextCoverage
    hypothesis: TextCoverage
    feature_names: tuple[str, ...]
