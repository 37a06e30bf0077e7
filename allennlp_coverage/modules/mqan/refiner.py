"""The stages of MQAN's encoder in which each text has weights of its own."""

from typing import NamedTuple

import torch

from allennlp_coverage.modules.fast_lstm import FastLstm
from allennlp_coverage.modules.mqan.shape import Shape
from allennlp_coverage.modules.mqan.transformer import EncoderLayer


class Refined(NamedTuple):
    # Each self-attention layer's output. Shape of each: (batch_size, length, hidden_dim)
    layers: list[torch.Tensor]
    # The last BiLSTM's outputs, and its last cells with the shape (batch_size, hidden_dim).
    outputs: torch.Tensor
    last_cell: torch.Tensor


class Refiner(torch.nn.Module):
    """Compression by a BiLSTM, self-attention with no positional encoding, and a last BiLSTM."""

    def __init__(self, input_dim: int, shape: Shape) -> None:
        super().__init__()
        self.compression = bilstm(input_dim, shape)
        self.dropout = torch.nn.Dropout(shape.dropout)
        self.layers = torch.nn.ModuleList(EncoderLayer(shape) for _ in range(shape.num_layers))
        self.final = bilstm(shape.hidden_dim, shape)

    def forward(self, inputs: torch.Tensor, mask: torch.Tensor) -> Refined:
        states = [self.dropout(self.compression(inputs, mask))]
        for layer in self.layers:
            states.append(layer(states[-1], mask))
        return Refined(states[1:], *self.final.run(states[-1], mask))


def bilstm(input_dim: int, shape: Shape) -> FastLstm:
    return FastLstm(input_dim, shape.hidden_dim // 2, bidirectional=True)
