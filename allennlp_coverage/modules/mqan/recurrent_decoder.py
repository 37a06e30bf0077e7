"""The LSTM of MQAN's decoder, with its attention to the context and to the question."""

from typing import NamedTuple

import torch

from allennlp_coverage.modules.mqan.source import Source, attend


class RecurrentState(NamedTuple):
    """All three have the shape (batch_size, width)."""

    hidden: torch.Tensor
    cell: torch.Tensor
    output: torch.Tensor


class Reading(NamedTuple):
    """What each step took from one source."""

    # Shape: (batch_size, num_steps, source_length)
    weights: torch.Tensor
    # Shape: (batch_size, num_steps, width)
    summary: torch.Tensor


class Steps(NamedTuple):
    # Shape: (batch_size, num_steps, 2 * width)
    inputs: torch.Tensor
    # Both have the shape (batch_size, num_steps, width).
    hidden: torch.Tensor
    outputs: torch.Tensor
    context: Reading
    question: Reading


class RecurrentDecoder(torch.nn.Module):
    """A step's output is its summary of the context, which the next step reads too."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.cell = torch.nn.LSTMCell(2 * width, width)
        self.context_summary = torch.nn.Linear(2 * width, width, bias=False)
        self.question_summary = torch.nn.Linear(2 * width, width, bias=False)
        self.dropout = torch.nn.Dropout(dropout)

    def forward(
        self, rows: torch.Tensor, state: RecurrentState, context: Source, question: Source
    ) -> tuple[Steps, RecurrentState]:
        taken = []
        for row in rows.unbind(dim=1):
            inputs = torch.cat([row, self.dropout(state.output)], dim=-1)
            hidden, cell = self.cell(self.dropout(inputs), (state.hidden, state.cell))
            reading = _read(hidden.unsqueeze(1), context, self.context_summary)
            weights, summary = (each.squeeze(1) for each in reading)
            state = RecurrentState(hidden, cell, self.dropout(summary))
            taken.append((inputs, hidden, state.output, weights, summary))

        inputs, hidden, outputs, weights, summary = (
            torch.stack(each, dim=1) for each in zip(*taken, strict=True)
        )
        # No later step depends on the question, so all steps read it at once.
        of_question = _read(hidden, question, self.question_summary)
        return Steps(inputs, hidden, outputs, Reading(weights, summary), of_question), state


def _read(hidden: torch.Tensor, source: Source, summarise: torch.nn.Linear) -> Reading:
    weights = attend(hidden, source.vectors, source.mask)
    return Reading(weights, summarise(torch.cat([hidden, weights @ source.vectors], -1)).tanh())
