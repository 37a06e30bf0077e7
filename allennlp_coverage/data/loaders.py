"""The stock loader's and bucket sampler's batches, bounded in size and with less work a row."""

import gc
import math
import random
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Optional, cast

import numpy
import torch
from allennlp.data import Batch, BatchSampler, DataLoader, DatasetReader, Instance, TensorDict
from allennlp.data.data_loaders import MultiProcessDataLoader
from allennlp.data.data_loaders.data_collator import DataCollator
from allennlp.data.dataset_readers.dataset_reader import DatasetReaderInput
from allennlp.data.fields import LabelField, MetadataField, TextField
from allennlp.data.samplers.bucket_batch_sampler import BucketBatchSampler, add_noise_to_value
from more_itertools import chunked, ilen
from overrides import override

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.data.fields import NliLabelField, PairField
from allennlp_coverage.data.mqan_wording import WordIdsField
from allennlp_coverage.data.words_field import WordsField
from allennlp_coverage.text import batching

MAX_BATCH_TOKENS = 32_000
# A config that asks for many rows gets them, as long as they are of an ordinary length.
_TOKENS_PER_ROW = 500
# Two texts of this length stay within that.
_NEVER_CUT = math.isqrt(_TOKENS_PER_ROW * batching.PAIRS_PER_TOKEN)

_LENGTH_NOISE = 0.1


class BoundedSampler(BatchSampler):
    """The parameters are those of `BoundedDataLoader`."""

    def __init__(
        self, batch_size: int, max_batch_tokens: int = MAX_BATCH_TOKENS, shuffle: bool = False
    ) -> None:
        if batch_size < 1:
            raise InputError(f"batch_size must be at least 1, not {batch_size}.")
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
            if self.shuffle:
                random.shuffle(order)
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


def cut(
    instances: Sequence[Instance], order: Iterable[int], rows: int, tokens: int
) -> Iterator[list[int]]:
    """`order` in runs of at most `rows` rows and `tokens` padded tokens, or else of one row."""
    return batching.batches(((index, _sizes(instances[index])) for index in order), tokens, rows)


def by_length(instances: Sequence[Instance]) -> list[int]:
    return sorted(range(len(instances)), key=lambda index: _sizes(instances[index]))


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


@DataLoader.register("fast")
class FastDataLoader(MultiProcessDataLoader):
    """
    Has the parameters and the batches of the stock `multiprocess` loader. A batch that a long text
    would pad to a great size is cut in parts.
    """

    def __init__(self, reader: DatasetReader, data_path: DatasetReaderInput, **kwargs: Any) -> None:
        kwargs.setdefault("collate_fn", ColumnCollator())
        with _lasting_objects():
            super().__init__(reader, data_path, **kwargs)
        stock: Any = self
        if not isinstance(stock.batch_sampler, BoundedSampler):
            options = stock.batch_sampler, stock.batch_size, stock.shuffle, stock.drop_last
            stock.batch_sampler = CuttingSampler(*options)


class ColumnCollator(DataCollator):
    """Makes one tensor for a field of all the rows, where the stock one makes a tensor a row."""

    @override(check_signature=False)
    def __call__(self, instances: list[Instance]) -> TensorDict:
        rows = [instance.fields for instance in instances]
        if any(row.keys() != rows[0].keys() for row in rows):
            return Batch(instances).as_tensor_dict()  # It names the field in its error.
        return {name: _collate(name, [row[name] for row in rows]) for name in rows[0]}


def _collate(name: str, fields: list[Any]) -> Any:
    kinds = set(map(type, fields))
    if kinds == {WordsField}:
        return fields[0].batch_words([field.words for field in fields])
    if kinds in ({MetadataField}, {PairField}):
        return [field.metadata for field in fields]
    if kinds in ({LabelField}, {NliLabelField}):
        return torch.tensor([field._label_id for field in fields])
    return Batch([Instance({name: field}) for field in fields]).as_tensor_dict()[name]


@BatchSampler.register("fast_bucket")
class FastBucketSampler(BucketBatchSampler):
    """Has the parameters of the stock `bucket` sampler, and for one seed its batches."""

    @override(check_signature=False)
    def _argsort_by_padding(self, instances: Iterable[Instance]) -> tuple[list[int], object]:
        rows, keys = cast(list[Instance], instances), self.sorting_keys
        if not rows or not keys or not set(keys) <= rows[0].keys():
            return super()._argsort_by_padding(rows)  # It guesses the keys, or names a wrong one.
        noise = self.padding_noise
        noisy = (add_noise_to_value(len(row.fields[key]), noise) for row in rows for key in keys)
        # Shape: (num_rows, num_keys)
        lengths = numpy.fromiter(noisy, float).reshape(-1, len(keys))
        return numpy.lexsort(lengths.T[::-1]).tolist(), None


@contextmanager
def _lasting_objects() -> Iterator[None]:
    """
    For a block that makes many objects and no garbage. The collector would search them again and
    again as they age, so it rests, and they go straight to its oldest generation.
    """
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # What the program has frozen must stay so.
            gc.freeze()
            gc.unfreeze()
        if enabled:
            gc.enable()


@DataLoader.register("bounded")
class BoundedDataLoader(FastDataLoader):
    """
    The `fast` loader, which fills each batch up to a bound on its padded size.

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
        data_path: DatasetReaderInput,
        *,
        batch_size: int,
        max_batch_tokens: int = MAX_BATCH_TOKENS,
        shuffle: bool = False,
        **kwargs: Any,
    ) -> None:
        if kwargs.pop("batch_sampler", None) is not None:
            raise InputError("The 'bounded' data loader takes no batch_sampler.")
        sampler = BoundedSampler(batch_size, max_batch_tokens, shuffle)
        super().__init__(reader, data_path, batch_sampler=sampler, **kwargs)
