"""Batches in which one long text does not pad many short ones to its length."""

import random
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from allennlp.common.checks import ConfigurationError
from allennlp.data import BatchSampler, DataLoader, DatasetReader, Field, Instance
from allennlp.data.fields import TextField
from allennlp.data.fields.field import DataArray
from overrides import override

from allennlp_coverage.data.fast_loader import FastDataLoader

MAX_BATCH_TOKENS = 32_000

_LENGTH_NOISE = 0.1


class CostlyField(Field[DataArray]):
    """A field that counts toward `max_batch_tokens` as a text would."""

    __slots__: list[str] = []

    def cost_in_tokens(self) -> int:
        raise NotImplementedError


class BoundedSampler(BatchSampler):
    """The parameters are those of `BoundedDataLoader`."""

    def __init__(
        self, batch_size: int, max_batch_tokens: int = MAX_BATCH_TOKENS, shuffle: bool = False
    ) -> None:
        if batch_size < 1:
            raise ConfigurationError(f"batch_size must be at least 1, not {batch_size}.")
        self._batch_size = batch_size
        self._max_batch_tokens = max_batch_tokens
        self._shuffle = shuffle

    @override(check_signature=False)
    def get_batch_indices(self, instances: Sequence[Instance]) -> list[list[int]]:
        lengths = list(map(_longest_text, instances))
        if not self._shuffle:
            return list(self._cut(enumerate(lengths)))
        noisy = [each * random.uniform(1 - _LENGTH_NOISE, 1 + _LENGTH_NOISE) for each in lengths]
        batches = list(self._cut(sorted(enumerate(lengths), key=lambda row: noisy[row[0]])))
        random.shuffle(batches)
        return batches

    @override
    def get_num_batches(self, instances: Sequence[Instance]) -> int:
        """With `shuffle`, an epoch may have a few more where `max_batch_tokens` binds."""
        lengths = list(map(_longest_text, instances))
        return sum(1 for _ in self._cut(enumerate(sorted(lengths) if self._shuffle else lengths)))

    def _cut(self, rows: Iterable[tuple[int, int]]) -> Iterator[list[int]]:
        batch: list[int] = []
        longest = 0
        for index, length in rows:
            padded = (len(batch) + 1) * max(longest, length)
            if batch and (len(batch) == self._batch_size or padded > self._max_batch_tokens):
                yield batch
                batch, longest = [], 0
            batch.append(index)
            longest = max(longest, length)
        if batch:
            yield batch


@DataLoader.register("bounded")
class BoundedDataLoader(FastDataLoader):
    """
    The `fast` loader, with a bound on a batch's padded size.

    It is a loader rather than a sampler because `allennlp evaluate --batch-size` refuses samplers.

    # Parameters

    batch_size : the most rows in a batch.
    max_batch_tokens : the most that rows times their longest text may come to. A longer row gets
        a batch of its own.
    shuffle : put rows of similar length together, in a new order each epoch. Otherwise the
        file's order is kept.
    """

    def __init__(
        self,
        reader: DatasetReader,
        data_path: Any,
        *,
        batch_size: int,
        max_batch_tokens: int = MAX_BATCH_TOKENS,
        shuffle: bool = False,
        **kwargs: Any,
    ) -> None:
        if kwargs.pop("batch_sampler", None) is not None:
            raise ConfigurationError("The 'bounded' data loader takes no batch_sampler.")
        sampler = BoundedSampler(batch_size, max_batch_tokens, shuffle)
        super().__init__(reader, data_path, batch_sampler=sampler, **kwargs)


def _longest_text(instance: Instance) -> int:
    texts = [len(each) for each in instance.values() if isinstance(each, TextField)]
    others = [each.cost_in_tokens() for each in instance.values() if isinstance(each, CostlyField)]
    return max(texts + others, default=0)
