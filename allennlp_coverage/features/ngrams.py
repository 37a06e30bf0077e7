"""Vectors for n-grams."""

import torch
from torch.nn.functional import pad

from allennlp_coverage.features.texts import Text


class NgramEncoder(torch.nn.Module):
    """
    A convolution with tanh whose row i stands for the n-gram that starts at word i.

    Words past the end of a text count as zeros, so every word starts an n-gram and the batch's
    padding never enters one.

    # Parameters

    input_dim : the width of a word's vector.
    size : the number of words in an n-gram.
    num_filters : the width of an n-gram's vector.
    """

    def __init__(self, input_dim: int, size: int, num_filters: int) -> None:
        super().__init__()
        self.size = size
        self.convolution = torch.nn.Conv1d(input_dim, num_filters, size)

    def forward(self, text: Text) -> torch.Tensor:
        """The vector of the n-gram that starts at each word of the `text`."""
        # Shape: (batch_size, input_dim, length)
        words = text.vectors.masked_fill(~text.mask.unsqueeze(-1), 0).transpose(1, 2)
        # Shape: (batch_size, length, num_filters)
        return self.convolution(pad(words, (0, self.size - 1))).tanh().transpose(1, 2)
