"""A bidirectional LSTM layer for an input whose product with the weights is given."""

from collections.abc import Callable, Sequence

import torch

# Drives a sigmoid to exactly 0 or 1, and fits in half precision.
SATURATED = 1e4


@torch.no_grad()
def run_steps(
    directions: Sequence[Sequence[torch.Tensor]],
    times: Callable[[torch.Tensor], torch.Tensor],
    mask: torch.Tensor,
) -> torch.Tensor:
    """
    `directions` are the layer's `all_weights`, and `times(weight)` is `inputs @ weight.T`. The
    states on padding mean nothing. Shape: (batch_size, length, 2 * hidden_size)
    """
    (batch_size, length), size = mask.shape, directions[0][1].size(1)
    # tanh(x) is 2 * sigmoid(2 * x) - 1, so one sigmoid serves all four gates.
    doubled = directions[0][1].new_tensor([1, 1, 2, 1]).repeat_interleave(size)
    states = doubled.new_empty(batch_size, length, 2, size)
    gates = doubled.new_empty(batch_size, 4 * size)
    enter, keep, candidate, leave = gates.chunk(4, dim=1)

    for backward, (of_input, of_state, *biases) in enumerate(directions):
        given = times(of_input * doubled[:, None]).add_(sum(biases) * doubled)
        given[~mask] = -SATURATED
        recurrent = (of_state * doubled[:, None]).T.contiguous()
        state, cell = doubled.new_zeros(2, batch_size, size)
        steps = list(zip(given.unbind(1), states[:, :, backward].unbind(1), strict=True))
        for inputs, output in reversed(steps) if backward else steps:
            torch.addmm(inputs, state, recurrent, out=gates).sigmoid_()
            cell.mul_(keep).addcmul_(enter, candidate, value=2).sub_(enter)
            state = torch.mul(cell.tanh(), leave, out=output)
    return states.flatten(2)
