"""MQAN's multi-head attention."""

from typing import NamedTuple

import torch

from allennlp_coverage.modules.mqan.source import attend

# Queries are taken this many at a time, so that prediction's memory is linear in a text's length.
_QUERIES_AT_ONCE = 512


class Memory(NamedTuple):
    """What is attended to. Both have the shape (batch_size, num_keys, width)."""

    keys: torch.Tensor
    values: torch.Tensor

    def followed_by(self, other: "Memory") -> "Memory":
        return Memory(*(torch.cat(pair, dim=1) for pair in zip(self, other, strict=True)))


class MultiHeadAttention(torch.nn.Module):
    """
    Unlike torch's, it allows heads of unequal width, divides the scores by the root of the whole
    width, and has neither biases nor an output projection.
    """

    def __init__(self, width: int, num_heads: int, dropout: float) -> None:
        super().__init__()
        self.query = torch.nn.Linear(width, width, bias=False)
        self.key = torch.nn.Linear(width, width, bias=False)
        self.value = torch.nn.Linear(width, width, bias=False)
        self.dropout = torch.nn.Dropout(dropout)
        self._num_heads = num_heads

    def remember(self, rows: torch.Tensor) -> Memory:
        """A step of its own, so that decoding projects each row once."""
        return Memory(self.key(rows), self.value(rows))

    def forward(self, rows: torch.Tensor, memory: Memory, visible: torch.Tensor) -> torch.Tensor:
        """`visible` has the shape (batch_size or 1, num_rows or 1, num_keys)."""
        queries = self.query(rows) * rows.size(-1) ** -0.5
        visible = visible.expand(-1, rows.size(1), -1)
        parts = (each.split(_QUERIES_AT_ONCE, dim=1) for each in (queries, visible))
        return torch.cat([self._heads(memory, *part) for part in zip(*parts, strict=True)], dim=1)

    def _heads(self, memory: Memory, queries: torch.Tensor, visible: torch.Tensor) -> torch.Tensor:
        heads = (each.tensor_split(self._num_heads, dim=-1) for each in (queries, *memory))
        results = [
            self.dropout(attend(own_queries, keys, visible)) @ values
            for own_queries, keys, values in zip(*heads, strict=True)
        ]
        return torch.cat(results, dim=-1)
