"""MQAN's decoder. Training gives it a whole answer at once, and decoding one word at a time."""

from collections.abc import Sequence
from typing import NamedTuple, Optional

import torch
from allennlp.nn.util import get_final_encoder_states

from allennlp_coverage.modules.mqan.encoder import Encoded
from allennlp_coverage.modules.mqan.multi_head_attention import Memory
from allennlp_coverage.modules.mqan.pointer_generator import PointerGenerator
from allennlp_coverage.modules.mqan.recurrent_decoder import RecurrentDecoder, RecurrentState
from allennlp_coverage.modules.mqan.shape import Shape
from allennlp_coverage.modules.mqan.transformer import DecoderLayer


class DecoderState(NamedTuple):
    encoded: Encoded
    # The size of a distribution: above every word id of the batch.
    num_ids: int
    # Both have an entry for each Transformer layer.
    context: Sequence[Memory]
    answer: Sequence[Optional[Memory]]
    recurrent: RecurrentState
    num_steps: int = 0


class Decoder(torch.nn.Module):
    def __init__(self, input_dim: int, vocabulary_size: int, shape: Shape) -> None:
        super().__init__()
        self.projection = torch.nn.Linear(input_dim, shape.hidden_dim)
        self.dropout = torch.nn.Dropout(shape.dropout)
        self.layers = torch.nn.ModuleList(DecoderLayer(shape) for _ in range(shape.num_layers))
        self.recurrent = RecurrentDecoder(shape.hidden_dim, shape.dropout)
        self.pointer_generator = PointerGenerator(shape.hidden_dim, vocabulary_size, shape.dropout)

    def start(self, encoded: Encoded, num_ids: int) -> DecoderState:
        context = [
            DecoderLayer.remember_context(layer, rows)  # type: ignore[arg-type]
            for layer, rows in zip(self.layers, encoded.context_layers, strict=True)
        ]
        vectors, mask = encoded.context.vectors, encoded.context.mask
        hidden = get_final_encoder_states(vectors, mask, bidirectional=True)  # type: ignore[arg-type]
        recurrent = RecurrentState(hidden, encoded.context_cell, torch.zeros_like(hidden))
        return DecoderState(encoded, num_ids, context, [None] * len(context), recurrent)

    def forward(
        self, words: torch.Tensor, state: DecoderState
    ) -> tuple[torch.Tensor, DecoderState]:
        """
        Reads the answer's next words, of shape (batch_size, num_words, input_dim). Returns the
        distribution that follows each, of shape (batch_size, num_words, num_ids), and a new state.
        """
        context, question = state.encoded.context, state.encoded.question
        rows = self.projection(self.dropout(words))
        rows = self.dropout(rows + _positions(state.num_steps, rows))
        answer = []
        for layer, earlier, memory in zip(self.layers, state.answer, state.context, strict=True):
            rows, so_far = layer(rows, earlier, memory, context.mask)
            answer.append(so_far)
        steps, recurrent = self.recurrent(rows, state.recurrent, context, question)
        distributions = self.pointer_generator(steps, context, question, state.num_ids)
        num_steps = state.num_steps + words.size(1)
        return distributions, state._replace(
            answer=answer, recurrent=recurrent, num_steps=num_steps
        )


def _positions(first: int, rows: torch.Tensor) -> torch.Tensor:
    """Sines and cosines in alternate columns; AllenNLP's own encoding has other frequencies."""
    _, length, width = rows.shape
    steps = torch.arange(first, first + length, device=rows.device).unsqueeze(1)
    angles = steps / 10000 ** (torch.arange(0, width, 2, device=rows.device) / width)
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1).to(rows.dtype)
