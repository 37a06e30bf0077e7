"""The stock LSTM's results without packed sequences, which are slow on the CPU."""

from typing import NamedTuple, Optional

import torch
from allennlp.modules import Seq2SeqEncoder
from allennlp.modules.seq2seq_encoders import LstmSeq2SeqEncoder
from overrides import override
from torch.nn.functional import dropout
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

# Drives a sigmoid to exactly 0 or 1, and fits in half precision.
_SATURATED = 1e4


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

    @override(check_signature=False)
    def forward(
        self,
        inputs: torch.Tensor,
        mask: torch.BoolTensor,
        hidden_state: Optional[torch.Tensor] = None,
    ) -> torch.Tensor:
        if mask is None or hidden_state is not None or self.stateful or not _on_cpu(inputs):
            return super().forward(inputs, mask, hidden_state)  # type: ignore[arg-type]
        return self.run(inputs, mask).outputs

    def run(self, inputs: torch.Tensor, mask: torch.Tensor) -> LstmResult:
        """Starts from zeros. Padding follows the real tokens, and every row has a real one."""
        return (run_unpacked if _on_cpu(inputs) else run_packed)(self._module, inputs, mask)


def run_unpacked(lstm: torch.nn.LSTM, inputs: torch.Tensor, mask: torch.Tensor) -> LstmResult:
    """
    Gives the LSTM one more input, which marks padding, shuts the input gate and opens the forget
    gate. A padded step then leaves the cell as it was: the forward direction ends with its last
    real cell, and the backward direction reaches its first real token with a state of zeros.
    """
    padding = ~mask.unsqueeze(-1)
    directions = 1 + lstm.bidirectional
    gates = lstm.weight_ih_l0.new_tensor([-_SATURATED, _SATURATED, 0, 0])
    column = gates.repeat_interleave(lstm.hidden_size).unsqueeze(1)
    zeros = [inputs.new_zeros(directions, inputs.size(0), lstm.hidden_size)] * 2

    states = inputs.masked_fill(padding, 0)
    for layer in range(lstm.num_layers):
        if layer:
            states = dropout(states, lstm.dropout, lstm.training)
        weights = []
        for from_input, *others in lstm.all_weights[layer * directions :][:directions]:
            weights += [torch.cat([from_input, column], dim=1), *others]
        marked = torch.cat([states, padding.to(states.dtype)], dim=-1)
        states, _, cell = torch.lstm(
            marked, zeros, weights, lstm.bias, 1, 0.0, lstm.training, lstm.bidirectional, True
        )
        states = states.masked_fill(padding, 0)
    return LstmResult(states, torch.cat(cell.unbind(), dim=-1))


def run_packed(lstm: torch.nn.LSTM, inputs: torch.Tensor, mask: torch.Tensor) -> LstmResult:
    """The way that cuDNN prefers."""
    packed = pack_padded_sequence(inputs, mask.sum(1).cpu(), batch_first=True, enforce_sorted=False)
    states, (_, cell) = lstm(packed)
    outputs, _ = pad_packed_sequence(states, batch_first=True, total_length=mask.size(1))
    return LstmResult(outputs, torch.cat(cell[-1 - lstm.bidirectional :].unbind(), dim=-1))


def _on_cpu(tensor: torch.Tensor) -> bool:
    return tensor.device.type == "cpu"
