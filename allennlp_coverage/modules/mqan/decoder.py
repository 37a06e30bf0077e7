"""MQAN's decoder. Training gives it a whole answer at once, and decoding one word at a time."""

from typing import Any, NamedTuple, cast

import torch
from allennlp.nn.util import get_final_encoder_states
from torch.nn.functional import pad

from allennlp_coverage.features import Text
from allennlp_coverage.modules.mqan.encoder import Encoded
from allennlp_coverage.modules.mqan.layers import DecoderLayer, Shape, attend


class RecurrentState(NamedTuple):
    """What the recurrent decoder carries to its next step. Shape of each: (batch_size, width)"""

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
    """What the recurrent decoder read and computed at each step."""

    # Shape: (batch_size, num_steps, 2 * width)
    inputs: torch.Tensor
    # Both have the shape (batch_size, num_steps, width).
    hidden: torch.Tensor
    outputs: torch.Tensor
    context: Reading
    question: Reading


class RecurrentDecoder(torch.nn.Module):
    """
    An LSTM cell that attends to the context and the question.

    A step's output is its summary of the context, which the next step reads too.
    """

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.cell = torch.nn.LSTMCell(2 * width, width)
        self.context_summary = torch.nn.Linear(2 * width, width, bias=False)
        self.question_summary = torch.nn.Linear(2 * width, width, bias=False)
        self.dropout = torch.nn.Dropout(dropout)

    def forward(
        self, rows: torch.Tensor, state: RecurrentState, context: Text, question: Text
    ) -> tuple[Steps, RecurrentState]:
        """
        Takes a step for each position of the `rows`, and returns the steps and the last state.

        It starts from `state`, and each step attends to the encoded `context` and `question`.
        """
        by_step = []
        for row in rows.unbind(dim=1):
            inputs = torch.cat([row, self.dropout(state.output)], dim=-1)
            hidden, cell = self.cell(self.dropout(inputs), (state.hidden, state.cell))
            reading = _read(hidden.unsqueeze(1), context, self.context_summary)
            weights, summary = reading.weights.squeeze(1), reading.summary.squeeze(1)
            state = RecurrentState(hidden, cell, self.dropout(summary))
            by_step.append((inputs, hidden, state.output, weights, summary))

        inputs, hidden, outputs, weights, summary = (
            torch.stack(of_all_steps, dim=1) for of_all_steps in zip(*by_step, strict=True)
        )
        # No later step depends on the question, so all steps read it at once.
        of_question = _read(hidden, question, self.question_summary)
        return Steps(inputs, hidden, outputs, Reading(weights, summary), of_question), state


def _read(hidden: torch.Tensor, source: Text, summarise: torch.nn.Linear) -> Reading:
    weights = attend(hidden, source.vectors, source.mask)
    attended = weights @ source.vectors
    return Reading(weights, summarise(torch.cat([hidden, attended], dim=-1)).tanh())


class PointerGenerator(torch.nn.Module):
    """Mixes generating a word of the vocabulary with copying from the context or the question."""

    def __init__(self, width: int, vocabulary_size: int, dropout: float) -> None:
        super().__init__()
        self.generator = torch.nn.Linear(width, vocabulary_size)
        # Whether to generate rather than copy, and whether to copy from the context.
        self.generate_switch = torch.nn.Linear(4 * width, 1)
        self.context_switch = torch.nn.Linear(4 * width, 1)
        self.dropout = torch.nn.Dropout(dropout)

    def forward(self, steps: Steps, context: Text, question: Text) -> torch.Tensor:
        """
        Each word id's probability, with the shape (batch_size, num_steps, num_ids).

        `steps` come from the recurrent decoder. Words are copied from the `context` and the
        `question`.
        """
        generate = self._switch(self.generate_switch, steps, steps.context)
        from_context = self._switch(self.context_switch, steps, steps.question)

        generated = generate * self.generator(steps.outputs).float().softmax(dim=-1)
        # Any word of the two texts may have an id of its own, beyond the vocabulary's.
        mixture = pad(generated, (0, context.mask.size(1) + question.mask.size(1)))
        for source, reading, share in (
            (context, steps.context, from_context),
            (question, steps.question, 1 - from_context),
        ):
            ids = cast(torch.Tensor, source.spellings).unsqueeze(1).expand_as(reading.weights)
            mixture = mixture.scatter_add(-1, ids, (1 - generate) * share * reading.weights)
        return mixture

    def _switch(self, switch: torch.nn.Linear, steps: Steps, reading: Reading) -> torch.Tensor:
        joined = torch.cat([steps.hidden, reading.summary, steps.inputs], dim=-1)
        # Single precision even under autocast, since the loss takes the mixture's logarithm.
        return switch(self.dropout(joined)).float().sigmoid()


class DecoderState(NamedTuple):
    """All that the decoder needs in order to write the answer's next word."""

    encoded: Encoded
    # Each Transformer layer's keys and values, for the context and for the answer so far.
    # Shape of each: (2, batch_size, length, width)
    context: list[torch.Tensor]
    answer: list[torch.Tensor]
    recurrent: RecurrentState


class Decoder(torch.nn.Module):
    """Transformer layers, then the recurrent decoder, and then the pointer-generator."""

    def __init__(self, input_dim: int, vocabulary_size: int, shape: Shape) -> None:
        super().__init__()
        self.projection = torch.nn.Linear(input_dim, shape.hidden_dim)
        self.dropout = torch.nn.Dropout(shape.dropout)
        self.layers: Any = torch.nn.ModuleList(DecoderLayer(shape) for _ in range(shape.num_layers))
        self.recurrent = RecurrentDecoder(shape.hidden_dim, shape.dropout)
        self.pointer_generator = PointerGenerator(shape.hidden_dim, vocabulary_size, shape.dropout)

    def start(self, encoded: Encoded) -> DecoderState:
        """The state before the answer's first word."""
        context = [
            layer.context_attention.block.remember(rows)
            for layer, rows in zip(self.layers, encoded.context_layers, strict=True)
        ]
        vectors, mask = encoded.context.vectors, encoded.context.mask
        hidden = get_final_encoder_states(vectors, mask, bidirectional=True)
        recurrent = RecurrentState(hidden, encoded.context_cell, torch.zeros_like(hidden))
        empty_answer = [memory[:, :, :0] for memory in context]
        return DecoderState(encoded, context, empty_answer, recurrent)

    def forward(
        self, words: torch.Tensor, state: DecoderState
    ) -> tuple[torch.Tensor, DecoderState]:
        """
        Reads the answer's next words, of shape (batch_size, num_words, input_dim). Returns the
        distribution that follows each, of shape (batch_size, num_words, num_ids), and a new state.
        """
        context, question = state.encoded.context, state.encoded.question
        rows = self.projection(self.dropout(words))
        num_earlier_words = state.answer[0].size(2)
        rows = self.dropout(rows + _positions(num_earlier_words, rows))
        answer = []
        for layer, earlier, memory in zip(self.layers, state.answer, state.context, strict=True):
            rows, so_far = layer(rows, earlier, memory, context.mask)
            answer.append(so_far)
        steps, recurrent = self.recurrent(rows, state.recurrent, context, question)
        distributions = self.pointer_generator(steps, context, question)
        return distributions, state._replace(answer=answer, recurrent=recurrent)


def _positions(first: int, rows: torch.Tensor) -> torch.Tensor:
    """
    The positional encoding of rows that start at `first`. Shape: (length, width)

    It has sines and cosines in alternate columns. AllenNLP's own encoding has other frequencies.
    """
    _, length, width = rows.shape
    steps = torch.arange(first, first + length, device=rows.device).unsqueeze(1)
    angles = steps / 10000 ** (torch.arange(0, width, 2, device=rows.device) / width)
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1).to(rows.dtype)
