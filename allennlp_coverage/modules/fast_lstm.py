"""
The stock LSTM's results without packed sequences, which are slow on the CPU.

Torch's fused kernel needs a full grid of steps and rows. So the steps that hold no token are marked
as *gaps*, at which the gates are forced shut. Several short texts can then share one row of the
grid, a *lane*, with a gap between them.
"""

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
# More lanes than these outgrow the caches.
_MOST_LANES = 64
# Each step has a fixed cost, which is about that of this many lanes.
_STEP_COST_IN_LANES = 4


class Lanes(NamedTuple):
    """A way to lay sequences into a grid of steps and lanes."""

    num_lanes: int
    num_steps: int
    # For each sequence, the place of its first token in a flat (num_steps, num_lanes) grid.
    starts: list[int]


def fill_lanes(lengths: Sequence[int]) -> Lanes:
    """The cheapest layout for sequences of these lengths, among a few numbers of lanes."""
    # With its gap, each sequence takes one more step than it has tokens.
    total_steps = sum(length + 1 for length in lengths)
    full_lanes = min(total_steps // (max(lengths) + 1), _MOST_LANES)
    unit = _LANES_MULTIPLE if full_lanes >= _LANES_MULTIPLE else 1
    # From half as many lanes as the sequences can fill, up to a few more than that.
    counts = [
        count for count in range(unit, full_lanes + unit + 1, unit) if count >= full_lanes / 2
    ]
    return min((_fill(lengths, count) for count in counts), key=_cost)


def _cost(lanes: Lanes) -> int:
    return (lanes.num_lanes + _STEP_COST_IN_LANES) * lanes.num_steps


def _fill(lengths: Sequence[int], num_lanes: int) -> Lanes:
    """Puts each sequence, longest first, into the emptiest lane, with a gap after it."""
    # A heap of each lane's first free step.
    free = [(0, lane) for lane in range(num_lanes)]
    starts = [0] * len(lengths)
    for index in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        step, lane = free[0]
        starts[index] = step * num_lanes + lane
        heapq.heapreplace(free, (step + lengths[index] + 1, lane))
    num_steps = max(step for step, _ in free) - 1  # The last gap is not needed.
    return Lanes(num_lanes, num_steps, starts)


# Drives a sigmoid to exactly 0 or 1, and fits in half precision.
SATURATED = 1e4
_CPU = torch.device("cpu")

# Inputs of shape (batch_size, length, width), and their mask.
Padded = tuple[torch.Tensor, torch.BoolTensor]


class LstmResult(NamedTuple):
    """What an LSTM gives for a padded batch."""

    # Zeros on padding. Shape: (batch_size, length, num_directions * hidden_size)
    outputs: torch.Tensor
    # The top layer's cell after the last real token that each direction reads.
    # Shape: (batch_size, num_directions * hidden_size)
    last_cell: torch.Tensor


@Seq2SeqEncoder.register("fast_lstm")
class FastLstm(LstmSeq2SeqEncoder):
    """
    A faster `lstm`, with the stock one's parameters, weights, outputs and gradients.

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
        """
        The outputs and the last cell for a batch of `inputs`, from a state of zeros.

        `mask` is true at the real tokens. Padding must follow them, and every row needs a real one.
        """
        if inputs.device == _CPU:
            return run_unpacked(self._module, inputs, mask)
        return run_packed(self._module, inputs, mask)

    def encode_together(self, batches: Sequence[Padded]) -> list[torch.Tensor]:
        """What `forward` gives for each batch, in less time."""
        if torch.jit.is_tracing():  # ONNX's LSTM takes the lengths themselves.
            return [run_packed(self._module, *batch).outputs for batch in batches]
        first_inputs, _ = batches[0]
        if self.stateful or first_inputs.device != _CPU:
            return [self(inputs, mask) for inputs, mask in batches]
        return run_in_lanes(self._module, batches)


def as_fast_lstm(encoder: LstmSeq2SeqEncoder) -> FastLstm:
    """A twin that shares the encoder's weights."""
    twin = FastLstm(1, 1, bidirectional=encoder.is_bidirectional(), stateful=encoder.stateful)
    twin._module = cast(torch.nn.LSTM, encoder._module)
    return twin.train(encoder.training)


def run_unpacked(lstm: torch.nn.LSTM, inputs: torch.Tensor, mask: torch.Tensor) -> LstmResult:
    """
    Runs a padded batch as it is, with its padding as gaps that leave the cell unchanged.

    So the forward direction ends with its last real cell, and the backward direction reaches its
    first real token with a state of zeros.

    `lstm` has the weights. `inputs` and `mask` are as for `FastLstm.run`.
    """
    states, cell = run_with_gaps(lstm, inputs.transpose(0, 1), ~mask.T, keep_cell=True)
    outputs = states.transpose(0, 1) * mask.unsqueeze(-1)
    return LstmResult(outputs, torch.cat(cell.unbind(), dim=-1))


class _Places(NamedTuple):
    """Where a batch's real tokens stand, in the flattened batch and in the flattened grid."""

    in_batch: torch.Tensor
    in_grid: torch.Tensor


def run_in_lanes(lstm: torch.nn.LSTM, batches: Sequence[Padded]) -> list[torch.Tensor]:
    """Runs all the batches' real tokens in one pass. A gap between two texts clears the state."""
    all_inputs = [inputs for inputs, _ in batches]
    masks = [mask for _, mask in batches]
    lengths = torch.cat([mask.sum(dim=1) for mask in masks]).tolist()
    num_lanes, num_steps, starts = fill_lanes(lengths)
    starts_by_batch = torch.tensor(starts).split([len(mask) for mask in masks])
    all_places = []
    for mask, row_starts in zip(masks, starts_by_batch, strict=True):
        row, step = mask.nonzero(as_tuple=True)
        all_places.append(
            _Places(in_batch=row * mask.size(1) + step, in_grid=row_starts[row] + step * num_lanes)
        )

    grid = all_inputs[0].new_zeros(num_steps * num_lanes, lstm.input_size)
    gaps = torch.ones(num_steps * num_lanes, dtype=torch.bool)
    for inputs, places in zip(all_inputs, all_places, strict=True):
        grid.index_put_((places.in_grid,), inputs.flatten(0, 1).index_select(0, places.in_batch))
        gaps[places.in_grid] = False
    states, _ = run_with_gaps(
        lstm, grid.view(num_steps, num_lanes, -1), gaps.view(num_steps, num_lanes), keep_cell=False
    )

    outputs = []
    for mask, places in zip(masks, all_places, strict=True):
        rows = states.new_zeros(mask.numel(), states.size(-1))
        rows.index_put_((places.in_batch,), states.flatten(0, 1).index_select(0, places.in_grid))
        outputs.append(rows.view(*mask.shape, -1))
    return outputs


def run_with_gaps(
    lstm: torch.nn.LSTM,
    inputs: torch.Tensor,
    gaps: torch.Tensor,
    keep_cell: bool,
    first_layer: int = 0,
) -> tuple[torch.Tensor, torch.Tensor]:
    """
    The top layer's states and last cells. The states at the gaps mean nothing.

    Each layer gets one more input column, which is 1 at a gap. Its huge weights shut the input
    gate there, and open or shut the forget gate.

    # Parameters

    inputs : what `first_layer` reads, of shape (num_steps, batch_size, width).
    gaps : true where there is no token, and of shape (num_steps, batch_size).
    keep_cell : carry the cell across a gap. Otherwise a gap clears it.
    first_layer : the layer to start from, if the caller has run those below it.
    """
    num_directions = 2 if lstm.bidirectional else 1
    # torch orders the gates so: input, forget, candidate, output.
    forget_sign = 1 if keep_cell else -1
    by_gate = lstm.all_weights[0][0].new_tensor([-1, forget_sign, 0, 0]) * SATURATED
    gap_weights = by_gate.repeat_interleave(lstm.hidden_size).unsqueeze(1)
    zeros = inputs.new_zeros(num_directions, inputs.size(1), lstm.hidden_size)

    states = inputs
    for layer in range(first_layer, lstm.num_layers):
        if layer > 0:
            states = dropout(states, lstm.dropout, lstm.training)
        weights = []
        for direction in range(num_directions):
            input_weights, *others = lstm.all_weights[layer * num_directions + direction]
            weights += [torch.cat([input_weights, gap_weights], dim=1), *others]
        marked = torch.cat([states, gaps.unsqueeze(-1).to(states.dtype)], dim=-1)
        # A gap's other columns are cleared. Saturated gates pass no gradient to them, so autograd
        # need not know.
        marked.detach()[..., :-1][gaps] = 0
        states, _, cell = torch.lstm(
            marked,
            [zeros, zeros],
            weights,
            has_biases=lstm.bias,
            num_layers=1,
            dropout=0.0,
            train=lstm.training,
            bidirectional=lstm.bidirectional,
            batch_first=False,
        )
    return states, cell


def run_packed(lstm: torch.nn.LSTM, inputs: torch.Tensor, mask: torch.Tensor) -> LstmResult:
    """As `run_unpacked`, but with a packed sequence, which is what cuDNN and ONNX prefer."""
    packed = pack_padded_sequence(inputs, mask.sum(1).cpu(), batch_first=True, enforce_sorted=False)
    states, (_, cell) = lstm(packed)
    outputs, _ = pad_packed_sequence(states, batch_first=True, total_length=mask.size(1))
    top_layer = cell.chunk(lstm.num_layers)[-1]
    return LstmResult(outputs, torch.cat(top_layer.unbind(), dim=-1))
