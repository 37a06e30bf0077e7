"""Sums that processes keep on their own and add up once, so uneven batches cannot hang them."""

from collections import Counter

import torch.distributed
from allennlp.common.util import is_distributed


def sum_over_processes(counts: Counter[str]) -> Counter[str]:
    if not is_distributed():
        return counts
    gathered: list[Counter[str]] = [Counter() for _ in range(torch.distributed.get_world_size())]
    torch.distributed.all_gather_object(gathered, counts)
    return sum(gathered, Counter())
