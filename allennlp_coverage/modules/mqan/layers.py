"""What MQAN's encoder and decoder are made of."""

from dataclasses import dataclass
from typing import Any

import torch
from allennlp.common import FromParams
from allennlp.nn.util import masked_softmax

from allennlp_coverage.common.errors import InputError


@dataclass(frozen=True)
class Shape(FromParams):
    """
    MQAN's widths, depths and dropout rates. The defaults are those of McCann et al.

    # Parameters

    hidden_dim : the width of every layer; a BiLSTM has half of it in each direction.
    feedforward_dim : the inner width of a Transformer layer's feedforward block.
    num_heads : the attention heads of a Transformer layer.
    num_layers : the Transformer layers of each text's encoder, and of the decoder.
    dropout : the rate everywhere but in the coattention.
    coattention_dropout : the rate on the context that the coattention reads.
    """

    hidden_dim: int = 200
    feedforward_dim: int = 150
    num_heads: int = 3
    num_layers: int = 2
    dropout: float = 0.2
    coattention_dropout: float = 0.3

    def __post_init__(self) -> None:
        for name in ("hidden_dim", "feedforward_dim", "num_heads", "num_layers"):
            if getattr(self, name) < 1:
                raise InputError(f"{name} must be at least 1, not {getattr(self, name)}.")
        if self.hidden_dim % 2 != 0 or self.hidden_dim < self.num_heads:
            raise InputError(
                f"hidden_dim is {self.hidden_dim}, but must be even, for a BiLSTM's two "
                f"directions, and at least num_heads, which is {self.num_heads}."
            )


def attend(queries: torch.Tensor, keys: torch.Tensor, key_mask: torch.Tensor) -> torch.Tensor:
    """
    The softmax of the dot products of each of the `queries` with the `keys` within `key_mask`.
    """
    # Shape: (batch_size, num_queries, num_keys)
    scores = queries @ keys.transpose(1, 2)
    return masked_softmax(scores, key_mask, memory_efficient=True)  # type: ignore[arg-type]


# Queries are taken this many at a time, so that prediction's memory is linear in a text's length.
_QUERIES_AT_ONCE = 512


class MultiHeadAttention(torch.nn.Module):
    """
    Attention with several heads, as in MQAN's original code.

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

    def remember(self, rows: torch.Tensor) -> torch.Tensor:
        """
        The rows' *memory*: their keys and values. Decoding keeps it, to project each row once.
        """
        # Shape: (2, batch_size, num_keys, width)
        return torch.stack([self.key(rows), self.value(rows)])

    def forward(
        self, rows: torch.Tensor, memory: torch.Tensor, visible: torch.Tensor
    ) -> torch.Tensor:
        """
        What each row reads in `memory`, which `remember` has made.

        `visible` says which keys a row may see. Shape: (batch_size or 1, num_rows or 1, num_keys)
        """
        queries = self.query(rows) * rows.size(-1) ** -0.5
        visible = visible.expand(-1, rows.size(1), -1)
        parts = zip(
            queries.split(_QUERIES_AT_ONCE, dim=1),
            visible.split(_QUERIES_AT_ONCE, dim=1),
            strict=True,
        )
        results = [self._read(some_queries, memory, mask) for some_queries, mask in parts]
        return torch.cat(results, dim=1)

    def _read(
        self, queries: torch.Tensor, memory: torch.Tensor, visible: torch.Tensor
    ) -> torch.Tensor:
        keys, values = memory
        heads = zip(self._by_head(queries), self._by_head(keys), self._by_head(values), strict=True)
        results = [
            self.dropout(attend(head_queries, head_keys, visible)) @ head_values
            for head_queries, head_keys, head_values in heads
        ]
        return torch.cat(results, dim=-1)

    def _by_head(self, rows: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return rows.tensor_split(self._num_heads, dim=-1)


class Residual(torch.nn.Module):
    """LayerNorm(x + dropout(block(x, ...)))."""

    def __init__(self, block: torch.nn.Module, shape: Shape) -> None:
        super().__init__()
        self.block: Any = block
        self.dropout = torch.nn.Dropout(shape.dropout)
        self.norm = torch.nn.LayerNorm(shape.hidden_dim, eps=1e-6)

    def forward(self, rows: torch.Tensor, *others: object) -> torch.Tensor:
        """Adds the block's output to the `rows`, and normalises. `others` go to the block too."""
        return self.norm(rows + self.dropout(self.block(rows, *others)))


def _attention(shape: Shape) -> Residual:
    return Residual(MultiHeadAttention(shape.hidden_dim, shape.num_heads, shape.dropout), shape)


def _feedforward(shape: Shape) -> Residual:
    block = torch.nn.Sequential(
        torch.nn.Dropout(shape.dropout),
        torch.nn.Linear(shape.hidden_dim, shape.feedforward_dim),
        torch.nn.ReLU(),
        torch.nn.Linear(shape.feedforward_dim, shape.hidden_dim),
    )
    return Residual(block, shape)


class EncoderLayer(torch.nn.Module):
    """A Transformer layer: self-attention, and a feedforward block."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.attention = _attention(shape)
        self.feedforward = _feedforward(shape)

    def forward(self, rows: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """Lets each of the `rows` attend to those within the `mask`."""
        memory = self.attention.block.remember(rows)
        return self.feedforward(self.attention(rows, memory, mask.unsqueeze(1)))


class DecoderLayer(torch.nn.Module):
    """A Transformer layer that attends to the answer so far, and then to the context."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.answer_attention = _attention(shape)
        self.context_attention = _attention(shape)
        self.feedforward = _feedforward(shape)

    def forward(
        self, rows: torch.Tensor, earlier: torch.Tensor, context: torch.Tensor, mask: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """
        Encodes the answer's next rows, and returns them with the memory of the whole answer so far.

        `earlier` is the memory of the rows before them, `context` that of the context, and `mask`
        the context's. A row sees no later one, so it never sees the answer's padding either.
        """
        answer = torch.cat([earlier, self.answer_attention.block.remember(rows)], dim=2)
        steps = torch.arange(answer.size(2), device=rows.device)
        new_steps = steps[earlier.size(2) :]
        # Shape: (1, num_rows, num_steps)
        causal = (new_steps.unsqueeze(1) >= steps).unsqueeze(0)
        rows = self.answer_attention(rows, answer, causal)
        rows = self.context_attention(rows, context, mask.unsqueeze(1))
        return self.feedforward(rows), answer
