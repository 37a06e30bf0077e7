"""
Two savings for BiDAF, neither of which changes its results.

1. The inputs of its later LSTMs are built from a few smaller tensors. In prediction on a CPU, their
   product with the LSTM's weights is computed from those, and costs less.
2. A word that occurs many times in a batch is embedded once.
"""

from typing import NamedTuple, Union, cast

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
_FEWEST_ROWS = 8
_FEWEST_STEPS = 40
# The place of the backward direction among a BiLSTM's weights and outputs.
_BACKWARD = 1


class MergedPassage(NamedTuple):
    """
    The passage merged with the attention in both directions, with the tensors that it is made of.

    `whole` joins four blocks: `words`, `aligned`, `words * aligned` and `words * summary`, where
    `aligned` is `attention @ question`. The second block is a mixture of the question's few words,
    and the fourth is the first times a row's constant. So `times` needs full products for only two.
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
        _, _, product, _ = self.whole.chunk(4, dim=2)
        total = product @ of_product.T
        total.baddbmm_(self.attention, self.question @ of_aligned.T)
        return _add_with_scaled(total, self.words, self.summary, of_word, of_summary)


class WithStart(NamedTuple):
    """
    The input of the span's end encoder, as the tensors that it is made of.

    `whole` joins `merged.whole`, `modeled`, the expected state at the answer's `start`, and
    `modeled * start`.
    """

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
        """`whole @ weight.T`, without gradients."""
        width = self.modeled.size(2)
        widths = [self.merged.whole.size(2), width, width, width]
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
    """
    Adds `states @ of_states.T + (states * scales) @ of_scaled.T` to `total`, in place.

    `scales` is constant along a row, so it is folded into the weights, and one product is enough.
    """
    for sums, row, scale in zip(total, states, scales, strict=True):
        sums.addmm_(row, torch.addcmul(of_states, scale, of_scaled).T)
    return total


Structured = Union[MergedPassage, WithStart]


def encode_structured(
    encoder: Seq2SeqEncoder, inputs: Structured, mask: torch.Tensor
) -> torch.Tensor:
    """The encoder's outputs for `inputs.whole`, computed from its parts where that is faster."""
    batch_size, length = mask.shape
    is_large = batch_size >= _FEWEST_ROWS and length >= _FEWEST_STEPS
    is_predicting = not encoder.training and not torch.is_grad_enabled()
    is_worthwhile = is_large and is_predicting and mask.device.type == "cpu"
    is_plain_bilstm = (
        type(encoder) is FastLstm and encoder.is_bidirectional() and not encoder.stateful
    )
    if not (is_worthwhile and is_plain_bilstm):
        return encoder(inputs.whole, mask)
    lstm = cast(FastLstm, encoder)._module
    states = _first_layer(lstm, inputs, mask)
    if lstm.num_layers > 1:
        by_step = states.transpose(0, 1)
        by_step, _ = run_with_gaps(lstm, by_step, ~mask.T, keep_cell=True, first_layer=1)
        states = by_step.transpose(0, 1)
    return states * mask.unsqueeze(-1)


def _first_layer(lstm: torch.nn.LSTM, inputs: Structured, mask: torch.Tensor) -> torch.Tensor:
    """
    The states of a BiLSTM's first layer, computed step by step. Those on padding mean nothing.

    Shape: (batch_size, length, 2 * hidden_size)
    """
    batch_size, length = mask.shape
    size = lstm.hidden_size
    # The third gate, the candidate, needs tanh(x), which is 2 * sigmoid(2 * x) - 1. With its
    # weights doubled, one sigmoid serves all four gates.
    gate_scale = lstm.all_weights[0][0].new_tensor([1, 1, 2, 1]).repeat_interleave(size)
    states = gate_scale.new_empty(batch_size, length, 2, size)
    # Each step overwrites `gates`, of which the other four are views.
    gates = gate_scale.new_empty(batch_size, 4 * size)
    input_gate, forget_gate, candidate, output_gate = gates.chunk(4, dim=1)

    for direction, (input_weight, state_weight, *biases) in enumerate(lstm.all_weights[:2]):
        from_inputs = inputs.times(input_weight * gate_scale[:, None])
        from_inputs.add_(sum(biases) * gate_scale)
        from_inputs[~mask] = -SATURATED  # Padding shuts every gate, and so clears the state.
        recurrent = (state_weight * gate_scale[:, None]).T.contiguous()
        state, cell = gate_scale.new_zeros(2, batch_size, size)
        steps = list(zip(from_inputs.unbind(1), states[:, :, direction].unbind(1), strict=True))
        if direction == _BACKWARD:
            steps.reverse()
        for from_input, output in steps:
            torch.addmm(from_input, state, recurrent, out=gates).sigmoid_()
            # cell = forget_gate * cell + input_gate * (2 * candidate - 1)
            cell.mul_(forget_gate).addcmul_(input_gate, candidate, value=2).sub_(input_gate)
            state = torch.mul(cell.tanh(), output_gate, out=output)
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
    """
    Makes a stock convolution over characters encode each word once. Its weights keep their names.
    """
    for name, stock in embedder.named_children():
        if type(stock) is TokenCharactersEncoder and type(stock._encoder._module) is CnnEncoder:
            fast = _DistinctCharacters(stock._embedding._module, stock._encoder._module)
            fast._dropout = FastDropout(getattr(stock._dropout, "p", 0.0))
            embedder.add_module(name, fast)


def ignores_context(embedder: TextFieldEmbedder) -> bool:
    """Whether the embedder is known to give a word the same vector wherever it stands."""
    return type(embedder) is BasicTextFieldEmbedder and all(
        type(part) in (OpenVocabularyEmbedder, _DistinctCharacters) for part in embedder.children()
    )


def distinct_words(tensors: TextFieldTensors) -> tuple[TextFieldTensors, torch.Tensor]:
    """
    A batch of one row that has each word of the batch once, and each word's place in that row.

    The places have the shape (batch_size, length).
    """
    all_ids = [ids for indexed in tensors.values() for ids in indexed.values()]
    firsts, places = _distinct(all_ids)
    row = {
        name: {key: ids.flatten(0, 1)[firsts][None] for key, ids in indexed.items()}
        for name, indexed in tensors.items()
    }
    return row, places


def _distinct(tensors: list[torch.Tensor]) -> tuple[torch.Tensor, torch.Tensor]:
    """
    Where each distinct word first stands in the flattened batch, and which of them each word is.

    Two words are the same if they have the same ids in all the tensors.
    """
    shape = tensors[0].shape[:2]
    # Shape: (batch_size * length, ids_per_word)
    ids = torch.cat([tensor.reshape(shape.numel(), -1) for tensor in tensors], dim=1).numpy()
    # As strings of bytes, rows are compared many times as fast as by `unique(dim=0)`.
    bytes_per_word = ids.shape[1] * ids.itemsize
    words = ids.view(f"V{bytes_per_word}")[:, 0]
    _, firsts, places = numpy.unique(words, return_index=True, return_inverse=True)
    return torch.from_numpy(firsts), torch.from_numpy(places).view(shape)
