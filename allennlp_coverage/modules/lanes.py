"""Lays sequences end to end in lanes of about equal length, so that little is padding."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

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
