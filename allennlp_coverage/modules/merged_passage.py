"""
What BiDAF's two widest LSTMs read, and a cheaper product of it with their weights.

Half of its blocks are a row's constant, another block times a row's constant, or a mixture of the
question's few words. None of those needs a product for each word of the passage.
"""

from typing import NamedTuple

import torch


class MergedPassage(NamedTuple):
    # Shape: (batch_size, passage_length, width)
    words: torch.Tensor
    # Shape: (batch_size, question_length, width)
    question: torch.Tensor
    # Shape: (batch_size, passage_length, question_length)
    attention: torch.Tensor
    # The four blocks side by side. Shape: (batch_size, passage_length, 4 * width)
    whole: torch.Tensor
    # Shape: (batch_size, 1, width)
    summary: torch.Tensor

    @classmethod
    def of(
        cls,
        words: torch.Tensor,
        question: torch.Tensor,
        attention: torch.Tensor,
        summary: torch.Tensor,
    ) -> "MergedPassage":
        aligned = attention @ question
        whole = torch.cat([words, aligned, words * aligned, words * summary], dim=-1)
        return cls(words, question, attention, whole, summary)

    def times(self, weight: torch.Tensor) -> torch.Tensor:
        """`whole @ weight.T`, without gradients."""
        of_word, of_aligned, of_product, of_summary = weight.chunk(4, dim=1)
        total = self.whole.chunk(4, dim=2)[2] @ of_product.T
        total.baddbmm_(self.attention, self.question @ of_aligned.T)
        return _add_with_scaled(total, self.words, self.summary, of_word, of_summary)


class WithStart(NamedTuple):
    """The merged passage, its modelled states, the expected start's state, and their product."""

    merged: MergedPassage
    # Shape: (batch_size, passage_length, width)
    modeled: torch.Tensor
    # Shape: (batch_size, 1, width)
    start: torch.Tensor

    @property
    def whole(self) -> torch.Tensor:
        start = self.start.expand_as(self.modeled)
        return torch.cat([self.merged.whole, self.modeled, start, self.modeled * start], dim=-1)

    def times(self, weight: torch.Tensor) -> torch.Tensor:
        widths = [self.merged.whole.size(2), *[self.modeled.size(2)] * 3]
        of_merged, of_modeled, of_start, of_product = weight.split(widths, dim=1)
        total = self.merged.times(of_merged).add_(self.start @ of_start.T)
        return _add_with_scaled(total, self.modeled, self.start, of_modeled, of_product)


def _add_with_scaled(
    total: torch.Tensor,
    states: torch.Tensor,
    scales: torch.Tensor,
    of_states: torch.Tensor,
    of_scaled: torch.Tensor,
) -> torch.Tensor:
    """Adds `states @ of_states.T + (states * scales) @ of_scaled.T` by one product a row."""
    for sums, row, scale in zip(total, states, scales, strict=True):
        sums.addmm_(row, torch.addcmul(of_states, scale, of_scaled).T)
    return total
