"""The work that BiDAF is spared: what repeats along a passage, and for each use of a word."""

from typing import NamedTuple, Union

import numpy
import torch
from allennlp.data import TextFieldTensors
from allennlp.modules import Seq2SeqEncoder, TextFieldEmbedder
from allennlp.modules.seq2vec_encoders import CnnEncoder
from allennlp.modules.text_field_embedders import BasicTextFieldEmbedder
from allennlp.modules.token_embedders import TokenCharactersEncoder

from allennlp_coverage.modules.fast_dropout import FastDropout
from allennlp_coverage.modules.fast_lstm import SATURATED, FastLstm, run_with_gaps
from allennlp_coverage.modules.open_vocabulary import OpenVocabularyEmbedder

# With fewer rows or steps, torch's fused kernel gains more than a cheaper product does.
_FEWEST_ROWS, _FEWEST_STEPS = 8, 40


class MergedPassage(NamedTuple):
    """
    Half of its blocks are a row's constant, another block times a row's constant, or a mixture of
    the question's few words. None of those needs a product for each word of the passage.
    """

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


Structured = Union[MergedPassage, WithStart]


def encode_structured(
    encoder: Seq2SeqEncoder, inputs: Structured, mask: torch.Tensor
) -> torch.Tensor:
    """What any encoder gives for `inputs.whole`."""
    if not (
        type(encoder) is FastLstm
        and encoder.is_bidirectional()
        and not (encoder.stateful or encoder.training or torch.is_grad_enabled())
        and mask.device.type == "cpu"
        and mask.size(0) >= _FEWEST_ROWS
        and mask.size(1) >= _FEWEST_STEPS
    ):
        return encoder(inputs.whole, mask)
    lstm = encoder._module
    states = _first_layer(lstm, inputs, mask)
    if lstm.num_layers > 1:
        states, _ = run_with_gaps(lstm, states.transpose(0, 1), ~mask.T, keep_cell=True, first=1)
        states = states.transpose(0, 1)
    return states * mask.unsqueeze(-1)


def _first_layer(lstm: torch.nn.LSTM, inputs: Structured, mask: torch.Tensor) -> torch.Tensor:
    """The states on padding mean nothing. Shape: (batch_size, length, 2 * hidden_size)"""
    (batch_size, length), size = mask.shape, lstm.hidden_size
    # tanh(x) is 2 * sigmoid(2 * x) - 1, so one sigmoid serves all four gates.
    doubled = lstm.all_weights[0][0].new_tensor([1, 1, 2, 1]).repeat_interleave(size)
    states = doubled.new_empty(batch_size, length, 2, size)
    gates = doubled.new_empty(batch_size, 4 * size)
    enter, keep, candidate, leave = gates.chunk(4, dim=1)

    for backward, (of_input, of_state, *biases) in enumerate(lstm.all_weights[:2]):
        given = inputs.times(of_input * doubled[:, None]).add_(sum(biases) * doubled)
        given[~mask] = -SATURATED
        recurrent = (of_state * doubled[:, None]).T.contiguous()
        state, cell = doubled.new_zeros(2, batch_size, size)
        steps = list(zip(given.unbind(1), states[:, :, backward].unbind(1), strict=True))
        for step, output in reversed(steps) if backward else steps:
            torch.addmm(step, state, recurrent, out=gates).sigmoid_()
            cell.mul_(keep).addcmul_(enter, candidate, value=2).sub_(enter)
            state = torch.mul(cell.tanh(), leave, out=output)
    return states.flatten(2)


class _DistinctCharacters(TokenCharactersEncoder):
    """Encodes each word of a batch once. Dropout still treats each occurrence on its own."""

    def forward(self, token_characters: torch.Tensor) -> torch.Tensor:
        if token_characters.is_cuda or token_characters.dim() != 3:
            return super().forward(token_characters)
        firsts, places = _distinct([token_characters])
        words = token_characters.flatten(0, 1)[firsts][None]
        vectors = self._encoder(self._embedding(words), words != 0)[0]
        return self._dropout(torch.nn.functional.embedding(places, vectors))


def encode_characters_once(embedder: TextFieldEmbedder) -> None:
    """Gives the stock convolution over characters this saving. Its weights keep their names."""
    for name, stock in embedder.named_children():
        if type(stock) is TokenCharactersEncoder and type(stock._encoder._module) is CnnEncoder:
            fast = _DistinctCharacters(stock._embedding._module, stock._encoder._module)
            fast._dropout = FastDropout(getattr(stock._dropout, "p", 0.0))
            embedder.add_module(name, fast)


def ignores_context(embedder: TextFieldEmbedder) -> bool:
    return type(embedder) is BasicTextFieldEmbedder and all(
        type(each) in (OpenVocabularyEmbedder, _DistinctCharacters) for each in embedder.children()
    )


def distinct_words(tensors: TextFieldTensors) -> tuple[TextFieldTensors, torch.Tensor]:
    """One row with each word once, and each word's place in it. Shape: (batch_size, length)"""
    firsts, places = _distinct([each for group in tensors.values() for each in group.values()])
    row = {
        name: {key: each.flatten(0, 1)[firsts][None] for key, each in group.items()}
        for name, group in tensors.items()
    }
    return row, places


def _distinct(tensors: list[torch.Tensor]) -> tuple[torch.Tensor, torch.Tensor]:
    shape = tensors[0].shape[:2]
    ids = torch.cat([each.reshape(shape.numel(), -1) for each in tensors], dim=1).numpy()
    # As bytes, rows are compared many times as fast as by `unique(dim=0)`.
    rows = ids.view(f"V{ids.shape[1] * ids.itemsize}")[:, 0]
    _, firsts, places = numpy.unique(rows, return_index=True, return_inverse=True)
    return torch.from_numpy(firsts), torch.from_numpy(places).view(shape)
