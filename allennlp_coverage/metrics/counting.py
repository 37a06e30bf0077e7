"""What processes keep on their own and join once, so uneven batches cannot hang them."""

from collections import Counter
from typing import TypeVar

import torch.distributed
from allennlp.common.util import is_distributed

Value = TypeVar("Value")


def from_each_process(value: Value) -> list[Value]:
    if not is_distributed():
        return [value]
    gathered = [value] * torch.distributed.get_world_size()
    torch.distributed.all_gather_object(gathered, value)
    return gathered


def sum_over_processes(counts: Counter[str]) -> Counter[str]:
    return sum(from_each_process(counts), Counter())
