"""The stock LSTM's results without packed sequences, which are slow on the CPU."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple, Optional, cast

import torch
from allennlp.modules import Seq2SeqEncoder
from allennlp.modules.seq2seq_encoders import LstmSeq2SeqEncoder
from overrides import override
from torch.nn.functional import dropout
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

# Each new shape makes torch compile and keep a kernel, so the number of lanes is rounded.
_LANES_MULTIPLE = 8
# More lanes than these leave the caches. Beside its lanes, a step costs about as much as these.
_MOST_LANES, _LANES_PER_STEP = 64, 4


class Lanes(NamedTuple):
    num_lanes: int
    num_steps: int
    # For each sequence, the place of its first token in a flat (num_steps, num_lanes) grid.
    starts: list[int]


def fill_lanes(lengths: Sequence[int]) -> Lanes:
    """The cheapest way, of those with about as many lanes as the tokens can fill."""
    enough = min(sum(length + 1 for length in lengths) // (max(lengths) + 1), _MOST_LANES)
    unit = _LANES_MULTIPLE if enough >= _LANES_MULTIPLE else 1
    counts = [count for count in range(unit, enough + unit + 1, unit) if 2 * count >= enough]
    return min(
        (_fill(lengths, count) for count in counts),
        key=lambda way: (way.num_lanes + _LANES_PER_STEP) * way.num_steps,
    )


def _fill(lengths: Sequence[int], num_lanes: int) -> Lanes:
    """Longest first, each sequence goes to the emptiest lane, a step after the one before it."""
    ends = [(0, lane) for lane in range(num_lanes)]
    starts = [0] * len(lengths)
    for index in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        step, lane = ends[0]
        starts[index] = step * num_lanes + lane
        heapq.heapreplace(ends, (step + lengths[index] + 1, lane))
    return Lanes(num_lanes, max(ends)[0] - 1, starts)


# Drives a sigmoid to exactly 0 or 1, and fits in half precision.
SATURATED = 1e4
_CPU = torch.device("cpu")

# Inputs of shape (batch_size, length, width), and their mask.
Padded = tuple[torch.Tensor, torch.BoolTensor]


class LstmResult(NamedTuple):
    # Zeros on padding. Shape: (batch_size, length, num_directions * hidden_size)
    outputs: torch.Tensor
    # The top layer's cell after the last real token that each direction reads.
    # Shape: (batch_size, num_directions * hidden_size)
    last_cell: torch.Tensor


@Seq2SeqEncoder.register("fast_lstm")
class FastLstm(LstmSeq2SeqEncoder):
    """
    Has the config keys, weights, outputs and gradients of the stock `lstm`.

    On a GPU, and with an initial or a kept state, it runs the stock code.
    """

    _module: torch.nn.LSTM

    @override(check_signature=False)
    def forward(
        self,
        inputs: torch.Tensor,
        mask: torch.BoolTensor,
        hidden_state: Optional[torch.Tensor] = None,
    ) -> torch.Tensor:
        if mask is None or hidden_state is not None or self.stateful or inputs.device != _CPU:
            return super().forward(inputs, mask, hidden_state)  # type: ignore[arg-type]
        return self.run(inputs, mask).outputs

    def run(self, inputs: torch.Tensor, mask: torch.Tensor) -> LstmResult:
        """Starts from zeros. Padding follows the real tokens, and every row has a real one."""
        return (run_unpacked if inputs.device == _CPU else run_packed)(self._module, inputs, mask)

    def encode_together(self, batches: Sequence[Padded]) -> list[torch.Tensor]:
        """What `forward` gives for each batch, in less time."""
        if torch.jit.is_tracing():  # ONNX's LSTM takes the lengths themselves.
            return [run_packed(self._module, *batch).outputs for batch in batches]
        if self.stateful or batches[0][0].device != _CPU:
            return [self(inputs, mask) for inputs, mask in batches]
        return run_in_lanes(self._module, batches)


def as_fast_lstm(encoder: LstmSeq2SeqEncoder) -> FastLstm:
    """A twin that shares the encoder's weights."""
    twin = FastLstm(1, 1, bidirectional=encoder.is_bidirectional(), stateful=encoder.stateful)
    twin._module = cast(torch.nn.LSTM, encoder._module)
    return twin.train(encoder.training)


def run_unpacked(lstm: torch.nn.LSTM, inputs: torch.Tensor, mask: torch.Tensor) -> LstmResult:
    """
    A padded step leaves the cell as it was. So the forward direction ends with its last real
    cell, and the backward direction reaches its first real token with a state of zeros.
    """
    states, cell = run_with_gaps(lstm, inputs.transpose(0, 1), ~mask.T, keep_cell=True)
    outputs = states.transpose(0, 1) * mask.unsqueeze(-1)
    return LstmResult(outputs, torch.cat(cell.unbind(), dim=-1))


def run_in_lanes(lstm: torch.nn.LSTM, batches: Sequence[Padded]) -> list[torch.Tensor]:
    """One pass for all the batches' real tokens. A gap between two texts clears the state."""
    lengths = [mask.sum(dim=1) for _, mask in batches]
    num_lanes, num_steps, starts = fill_lanes(torch.cat(lengths).tolist())
    # For each batch, its real tokens' places in the batch and in the lanes, both flattened.
    routes = []
    by_batch = torch.tensor(starts).split(list(map(len, lengths)))
    for (_, mask), firsts in zip(batches, by_batch, strict=True):
        row, step = mask.nonzero(as_tuple=True)
        routes.append((row * mask.size(1) + step, firsts[row] + step * num_lanes))

    laid = batches[0][0].new_zeros(num_steps * num_lanes, lstm.input_size)
    gaps = torch.ones(num_steps * num_lanes, dtype=torch.bool)
    for (inputs, _), (in_batch, in_lanes) in zip(batches, routes, strict=True):
        laid.index_put_((in_lanes,), inputs.flatten(0, 1).index_select(0, in_batch))
        gaps[in_lanes] = False
    grid = (num_steps, num_lanes)
    states, _ = run_with_gaps(lstm, laid.view(*grid, -1), gaps.view(grid), keep_cell=False)

    outputs = []
    for (_, mask), (in_batch, in_lanes) in zip(batches, routes, strict=True):
        rows = states.new_zeros(mask.numel(), states.size(-1))
        rows.index_put_((in_batch,), states.flatten(0, 1).index_select(0, in_lanes))
        outputs.append(rows.view(*mask.shape, -1))
    return outputs


def run_with_gaps(
    lstm: torch.nn.LSTM, inputs: torch.Tensor, gaps: torch.Tensor, keep_cell: bool, first: int = 0
) -> tuple[torch.Tensor, torch.Tensor]:
    """
    The top layer's states and last cells, for inputs of shape (num_steps, batch_size, width) to
    the layer `first`.

    The LSTM gets one more input, which marks the gaps. It shuts the input gate, and opens or
    shuts the forget gate. The caller ignores the states at the gaps.
    """
    directions = 2 if lstm.bidirectional else 1
    gates = lstm.all_weights[0][0].new_tensor([-1, 1 if keep_cell else -1, 0, 0]) * SATURATED
    column = gates.repeat_interleave(lstm.hidden_size).unsqueeze(1)
    zeros = [inputs.new_zeros(directions, inputs.size(1), lstm.hidden_size)] * 2

    states = inputs
    for layer in range(first, lstm.num_layers):
        if layer:
            states = dropout(states, lstm.dropout, lstm.training)
        weights = []
        for from_input, *others in lstm.all_weights[layer * directions :][:directions]:
            weights += [torch.cat([from_input, column], dim=1), *others]
        marked = torch.cat([states, gaps.unsqueeze(-1).to(states.dtype)], dim=-1)
        # Saturated gates pass no gradient to a gap's input, so autograd need not know of this.
        marked.detach()[..., :-1][gaps] = 0
        states, _, cell = torch.lstm(
            marked, zeros, weights, lstm.bias, 1, 0.0, lstm.training, lstm.bidirectional, False
        )
    return states, cell


def run_packed(lstm: torch.nn.LSTM, inputs: torch.Tensor, mask: torch.Tensor) -> LstmResult:
    """The way that cuDNN prefers."""
    packed = pack_padded_sequence(inputs, mask.sum(1).cpu(), batch_first=True, enforce_sorted=False)
    states, (_, cell) = lstm(packed)
    outputs, _ = pad_packed_sequence(states, batch_first=True, total_length=mask.size(1))
    top_layer = cell.chunk(lstm.num_layers)[-1]
    return LstmResult(outputs, torch.cat(top_layer.unbind(), dim=-1))
