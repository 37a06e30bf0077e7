"""The Transformer layers of MQAN's encoder and decoder."""

from typing import Optional

import torch

from allennlp_coverage.modules.mqan.multi_head_attention import Memory, MultiHeadAttention
from allennlp_coverage.modules.mqan.shape import Shape


class Residual(torch.nn.Module):
    """LayerNorm(x + dropout(block(x, ...)))."""

    def __init__(self, block: torch.nn.Module, shape: Shape) -> None:
        super().__init__()
        self.block = block
        self.dropout = torch.nn.Dropout(shape.dropout)
        self.norm = torch.nn.LayerNorm(shape.hidden_dim, eps=1e-6)

    def forward(self, rows: torch.Tensor, *others: object) -> torch.Tensor:
        return self.norm(rows + self.dropout(self.block(rows, *others)))


class ResidualAttention(Residual):
    block: MultiHeadAttention

    def __init__(self, shape: Shape) -> None:
        attention = MultiHeadAttention(shape.hidden_dim, shape.num_heads, shape.dropout)
        super().__init__(attention, shape)


class ResidualFeedForward(Residual):
    def __init__(self, shape: Shape) -> None:
        block = torch.nn.Sequential(
            torch.nn.Dropout(shape.dropout),
            torch.nn.Linear(shape.hidden_dim, shape.feedforward_dim),
            torch.nn.ReLU(),
            torch.nn.Linear(shape.feedforward_dim, shape.hidden_dim),
        )
        super().__init__(block, shape)


class EncoderLayer(torch.nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.attention = ResidualAttention(shape)
        self.feedforward = ResidualFeedForward(shape)

    def forward(self, rows: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        memory = self.attention.block.remember(rows)
        return self.feedforward(self.attention(rows, memory, mask.unsqueeze(1)))


class DecoderLayer(torch.nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.answer_attention = ResidualAttention(shape)
        self.context_attention = ResidualAttention(shape)
        self.feedforward = ResidualFeedForward(shape)

    def remember_context(self, context: torch.Tensor) -> Memory:
        return self.context_attention.block.remember(context)

    def forward(
        self,
        rows: torch.Tensor,
        earlier: Optional[Memory],
        context: Memory,
        context_mask: torch.Tensor,
    ) -> tuple[torch.Tensor, Memory]:
        """
        Encodes the answer's rows that follow `earlier`, and returns the memory of all so far.

        A row sees no later one, so it never sees the answer's padding either.
        """
        answer = self.answer_attention.block.remember(rows)
        if earlier is not None:
            answer = earlier.followed_by(answer)
        steps = torch.arange(answer.keys.size(1), device=rows.device)
        # Shape: (1, num_rows, num_steps)
        causal = (steps[-rows.size(1) :].unsqueeze(1) >= steps).unsqueeze(0)
        rows = self.answer_attention(rows, answer, causal)
        rows = self.context_attention(rows, context, context_mask.unsqueeze(1))
        return self.feedforward(rows), answer
