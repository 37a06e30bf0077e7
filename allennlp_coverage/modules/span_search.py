"""The likeliest answer span, in time and memory linear in the passage."""

from typing import Optional

import torch
from torch.nn.functional import pad


@torch.no_grad()
def best_span(
    start_scores: torch.Tensor, end_scores: torch.Tensor, max_length: Optional[int] = None
) -> torch.Tensor:
    """
    The first and last token of the span with the largest sum of its start's and end's scores.

    A span has at most `max_length` tokens, and ties go to the earliest. The scores have the shape
    (batch_size, length), and the caller gives padding scores that cannot win.
    """
    length = start_scores.size(1)
    window = min(max_length or length, length)
    # Shape: (batch_size, 1)
    end = (_trailing_max(start_scores, window) + end_scores).argmax(dim=1, keepdim=True)
    distance = end - torch.arange(length, device=end.device)
    outside = (distance < 0) | (distance >= window)
    start = start_scores.masked_fill(outside, -torch.inf).argmax(dim=1, keepdim=True)
    return torch.cat([start, end], dim=1)


def _trailing_max(scores: torch.Tensor, window: int) -> torch.Tensor:
    """
    At each position, the maximum of the last `window` scores (van Herk 1992).

    Cut into blocks of its own size, a window is the end of one block and the start of the next.
    """
    batch_size, length = scores.shape
    padded = pad(scores, (window - 1, -(length + window - 1) % window), value=-torch.inf)
    blocks = padded.view(batch_size, -1, window)
    from_block_start = blocks.cummax(dim=2).values.flatten(1)
    to_block_end = blocks.flip(2).cummax(dim=2).values.flip(2).flatten(1)
    return torch.maximum(to_block_end[:, :length], from_block_start[:, window - 1 :][:, :length])
