"""Batches in which one long text does not pad many short ones to its length."""

import math
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Optional

from allennlp.common.checks import ConfigurationError
from allennlp.data import BatchSampler, Instance
from allennlp.data.fields import TextField
from more_itertools import chunked, ilen
from overrides import override

from allennlp_coverage.data.fields.word_ids_field import WordIdsField

MAX_BATCH_TOKENS = 32_000
# Attention compares each word of one text with each of the other. The bound on such pairs is this
# many times that on tokens: by default, one row of two texts of 2,000.
_PAIRS_PER_TOKEN = 125
# A config that asks for many rows gets them, as long as they are of an ordinary length.
_TOKENS_PER_ROW = 500
# Two texts of this length stay within that.
_NEVER_CUT = math.isqrt(_TOKENS_PER_ROW * _PAIRS_PER_TOKEN)

_LENGTH_NOISE = 0.1


class BoundedSampler(BatchSampler):
    """The parameters are those of `BoundedDataLoader`."""

    def __init__(
        self, batch_size: int, max_batch_tokens: int = MAX_BATCH_TOKENS, shuffle: bool = False
    ) -> None:
        if batch_size < 1:
            raise ConfigurationError(f"batch_size must be at least 1, not {batch_size}.")
        self._bounds, self._shuffle = (batch_size, max_batch_tokens), shuffle

    @override(check_signature=False)
    def get_batch_indices(self, instances: Sequence[Instance]) -> list[list[int]]:
        if not self._shuffle:
            return list(cut(instances, range(len(instances)), *self._bounds))
        noise = (1 - _LENGTH_NOISE, 1 + _LENGTH_NOISE)
        noisy = [_sizes(instance)[0] * random.uniform(*noise) for instance in instances]
        order = sorted(range(len(instances)), key=noisy.__getitem__)
        batches = list(cut(instances, order, *self._bounds))
        random.shuffle(batches)
        return batches

    @override
    def get_num_batches(self, instances: Sequence[Instance]) -> int:
        """With `shuffle`, an epoch may have a few more where `max_batch_tokens` binds."""
        rows = sorted(instances, key=lambda row: _sizes(row)[0]) if self._shuffle else instances
        return sum(1 for _ in cut(rows, range(len(rows)), *self._bounds))


@dataclass
class CuttingSampler(BatchSampler):
    """Cuts the batches of a sampler, or without one those that the stock loader would make."""

    sampler: Optional[BatchSampler]
    batch_size: int
    shuffle: bool
    drop_last: bool
    # The last instances that were given, and the indices of those that could cause a cut.
    _long: tuple[Sequence[Instance], frozenset[int]] = ((), frozenset())

    @override
    def get_batch_indices(self, instances: Sequence[Instance]) -> Iterable[list[int]]:
        if self.sampler is not None:
            batches = self.sampler.get_batch_indices(instances)
        else:
            order = list(range(len(instances)))
            random.shuffle(order if self.shuffle else [])
            batches = chunked(order, self.batch_size)
        if self._long[0] is not instances:
            long = (n for n, row in enumerate(instances) if _sizes(row)[0] > _NEVER_CUT)
            self._long = instances, frozenset(long)
        for batch in batches:
            if self.drop_last and len(batch) < self.batch_size:
                continue
            if self._long[1].isdisjoint(batch):
                yield batch
            else:
                tokens = max(MAX_BATCH_TOKENS, _TOKENS_PER_ROW * len(batch))
                yield from cut(instances, batch, len(batch), tokens)

    @override
    def get_num_batches(self, instances: Sequence[Instance]) -> int:
        """Those of the coming epoch, whose order the counting does not change."""
        state = random.getstate()
        count = ilen(self.get_batch_indices(instances))
        random.setstate(state)
        return count


def by_length(instances: Sequence[Instance]) -> list[int]:
    return sorted(range(len(instances)), key=lambda index: _sizes(instances[index]))


def cut(
    instances: Sequence[Instance], order: Iterable[int], rows: int, tokens: int
) -> Iterator[list[int]]:
    """`order` in runs of at most `rows` rows and `tokens` padded tokens, or else of one row."""
    batch: list[int] = []
    longest = other = 0
    for index in order:
        first, second = _sizes(instances[index])
        longest, other = max(longest, first), max(other, second)
        padded = (len(batch) + 1) * longest * max(1, other / _PAIRS_PER_TOKEN)
        if batch and (len(batch) == rows or padded > tokens):
            yield batch
            batch, longest, other = [], first, second
        batch.append(index)
    if batch:
        yield batch


def _sizes(instance: Instance) -> tuple[int, int]:
    """The lengths of the longest text and of the next."""
    lengths, cost = [0, 0], 0
    for field in instance.fields.values():
        if isinstance(field, TextField):
            lengths.append(len(field))
        elif isinstance(field, WordIdsField):
            cost = max(cost, field.cost_in_tokens())
    lengths.sort()
    return max(lengths[-1], cost), lengths[-2]
