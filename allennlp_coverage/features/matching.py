"""Similarity between the rows of two texts, and each row's best match."""

from typing import NamedTuple

import torch
from torch.nn.functional import normalize

# A matrix product rounds differently from one column or batch shape to the next, so two copies
# of a word need not score exactly alike. Scores this close, relative to their row, are ties.
TIE_TOLERANCE = 1e-5


class ScoredMatch(NamedTuple):
    """Each word's best match in the other text, and the scores that it was chosen from."""

    # The match's similarity, and its place in the other text. Shape of each: (batch_size, length)
    value: torch.Tensor
    position: torch.Tensor
    # Every score, and whether it ties for the best of its row.
    # Shape of each: (batch_size, length, other_length)
    similarity: torch.Tensor
    is_best: torch.Tensor


def dot_similarity(rows: torch.Tensor, columns: torch.Tensor) -> torch.Tensor:
    """The dot product of each vector in `rows` with each vector in `columns`."""
    # Shape: (batch_size, num_rows, num_columns)
    return rows @ columns.transpose(1, 2)


def cosine_similarity(rows: torch.Tensor, columns: torch.Tensor) -> torch.Tensor:
    """The cosine of each row with each column. A zero vector has similarity 0 with everything."""
    return dot_similarity(normalize(rows, dim=-1, eps=1e-6), normalize(columns, dim=-1, eps=1e-6))


SIMILARITIES = {"dot": dot_similarity, "cosine": cosine_similarity}


def best_match(similarity: torch.Tensor, column_mask: torch.Tensor) -> ScoredMatch:
    """
    Each row's largest similarity with a real column, and the first column that reaches it.

    Gradients flow through the value alone. The caller masks padded rows.
    """
    padding = ~column_mask.unsqueeze(1)
    real = similarity.masked_fill(padding, -torch.inf)
    value = real.max(dim=-1).values
    with torch.no_grad():
        magnitude = similarity.abs().masked_fill(padding, 0).amax(dim=-1)
        is_best = real >= (value - TIE_TOLERANCE * magnitude).unsqueeze(-1)
        position = is_best.byte().argmax(dim=-1)
    return ScoredMatch(value, position, similarity, is_best)
