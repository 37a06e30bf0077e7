"""Loaders and samplers that give the stock ones' batches faster, and bound a batch's size."""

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
# The `fast` loader allows a batch this many tokens for each row, if that comes to more. So a config
# that asks for many rows gets them, as long as they are of an ordinary length.
_TOKENS_PER_ROW = 500
# A row whose texts are no longer than this stays within those tokens.
_NEVER_CUT = math.isqrt(_TOKENS_PER_ROW * batching.PAIRS_PER_TOKEN)

# Before rows are sorted, each length is changed by up to this share, so that epochs differ.
_LENGTH_NOISE = 0.1


class BoundedSampler(BatchSampler):
    """Fills each batch up to a bound on its padded size. `BoundedDataLoader` has its parameters."""

    def __init__(
        self, batch_size: int, max_batch_tokens: int = MAX_BATCH_TOKENS, shuffle: bool = False
    ) -> None:
        if batch_size < 1:
            raise InputError(f"batch_size must be at least 1, not {batch_size}.")
        self._batch_size = batch_size
        self._max_batch_tokens = max_batch_tokens
        self._shuffle = shuffle

    @override(check_signature=False)
    def get_batch_indices(self, instances: Sequence[Instance]) -> list[list[int]]:
        if not self._shuffle:
            return self._cut(instances, range(len(instances)))
        noisy_lengths = [
            _length(instance) * random.uniform(1 - _LENGTH_NOISE, 1 + _LENGTH_NOISE)
            for instance in instances
        ]
        order = sorted(range(len(instances)), key=noisy_lengths.__getitem__)
        batches = self._cut(instances, order)
        random.shuffle(batches)
        return batches

    @override
    def get_num_batches(self, instances: Sequence[Instance]) -> int:
        """
        The number of batches if the rows are sorted exactly by their length.

        A shuffled epoch sorts them only roughly, so the limit on tokens may give it a few more.
        """
        rows = sorted(instances, key=_length) if self._shuffle else instances
        return len(self._cut(rows, range(len(rows))))

    def _cut(self, instances: Sequence[Instance], order: Iterable[int]) -> list[list[int]]:
        return list(cut(instances, order, self._batch_size, self._max_batch_tokens))


@dataclass
class CuttingSampler(BatchSampler):
    """
    Cuts a batch in parts if a long text would pad it to a great size.

    The batches are those of `sampler`, or without one those that the stock loader would make.
    """

    sampler: Optional[BatchSampler]
    batch_size: int
    shuffle: bool
    drop_last: bool
    # The instances that were last given, and the indices of those that could cause a cut.
    _last_instances: Sequence[Instance] = ()
    _long_rows: frozenset[int] = frozenset()

    @override
    def get_batch_indices(self, instances: Sequence[Instance]) -> Iterable[list[int]]:
        if instances is not self._last_instances:
            self._last_instances = instances
            self._long_rows = frozenset(
                index for index, instance in enumerate(instances) if _length(instance) > _NEVER_CUT
            )
        for batch in self._uncut_batches(instances):
            if self.drop_last and len(batch) < self.batch_size:
                continue
            if self._long_rows.isdisjoint(batch):
                yield batch
            else:
                tokens = max(MAX_BATCH_TOKENS, _TOKENS_PER_ROW * len(batch))
                yield from cut(instances, batch, len(batch), tokens)

    def _uncut_batches(self, instances: Sequence[Instance]) -> Iterable[list[int]]:
        if self.sampler is not None:
            return self.sampler.get_batch_indices(instances)
        order = list(range(len(instances)))
        if self.shuffle:
            random.shuffle(order)
        return chunked(order, self.batch_size)

    @override
    def get_num_batches(self, instances: Sequence[Instance]) -> int:
        """The number of batches in the coming epoch, whose order the counting does not change."""
        state = random.getstate()
        count = ilen(self.get_batch_indices(instances))
        random.setstate(state)
        return count


def cut(
    instances: Sequence[Instance], order: Iterable[int], rows: int, tokens: int
) -> Iterator[list[int]]:
    """
    Cuts `order` into batches of at most `rows` rows and `tokens` tokens, padding included.

    A row that is larger than that gets a batch of its own.
    """
    return batching.batches(((index, _sizes(instances[index])) for index in order), tokens, rows)


def by_length(instances: Sequence[Instance]) -> list[int]:
    """The instances' numbers, from the shortest instance to the longest."""
    return sorted(range(len(instances)), key=lambda index: _sizes(instances[index]))


def _length(instance: Instance) -> int:
    longest, _ = _sizes(instance)
    return longest


def _sizes(instance: Instance) -> tuple[int, int]:
    """
    The lengths of an instance's longest and second longest text.

    For MQAN, the cost of its answer replaces the first if it is greater.
    """
    lengths = [0, 0]
    answer_cost = 0
    for field in instance.fields.values():
        if isinstance(field, TextField):
            lengths.append(len(field))
        elif isinstance(field, WordIdsField):
            answer_cost = max(answer_cost, field.cost_in_tokens())
    lengths.sort(reverse=True)
    return max(lengths[0], answer_cost), lengths[1]


@DataLoader.register("fast")
class FastDataLoader(MultiProcessDataLoader):
    """
    A faster `multiprocess` loader, with the stock one's batches.

    A batch that a long text would pad to a great size is cut in parts.

    # Parameters

    reader, data_path : the dataset reader and its input, which AllenNLP fills in.
    kwargs : the parameters of the stock loader, such as `batch_size` or `batch_sampler`.
    """

    def __init__(self, reader: DatasetReader, data_path: DatasetReaderInput, **kwargs: Any) -> None:
        kwargs.setdefault("collate_fn", ColumnCollator())
        with _lasting_objects():
            super().__init__(reader, data_path, **kwargs)
        stock: Any = self
        if not isinstance(stock.batch_sampler, BoundedSampler):
            stock.batch_sampler = CuttingSampler(
                stock.batch_sampler, stock.batch_size, stock.shuffle, stock.drop_last
            )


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
    """A faster `bucket` sampler, with the stock one's parameters and, for one seed, its batches."""

    @override(check_signature=False)
    def _argsort_by_padding(self, instances: Iterable[Instance]) -> tuple[list[int], object]:
        rows, keys = cast(list[Instance], instances), self.sorting_keys
        if not rows or not keys or any(key not in rows[0] for key in keys):
            return super()._argsort_by_padding(rows)  # It guesses the keys, or names a wrong one.
        noise = self.padding_noise
        noisy = (add_noise_to_value(len(row.fields[key]), noise) for row in rows for key in keys)
        # Shape: (num_rows, num_keys)
        lengths = numpy.fromiter(noisy, float).reshape(-1, len(keys))
        by_key = lengths.T
        return numpy.lexsort(by_key[::-1]).tolist(), None  # `lexsort` sorts by its last key first.


@contextmanager
def _lasting_objects() -> Iterator[None]:
    """
    A context for making many objects and no garbage, in which the garbage collector rests.

    It would otherwise search them again and again as they age. Freezing and unfreezing them at the
    end moves them straight to its oldest generation.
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

    reader, data_path : the dataset reader and its input, which AllenNLP fills in.
    batch_size : the most rows in a batch.
    max_batch_tokens : the most tokens in a batch, counted as its rows times its longest text. A
        longer row gets a batch of its own.
    shuffle : put rows of similar length together, in a new order each epoch. Otherwise the
        file's order is kept.
    kwargs : the other parameters of the stock `multiprocess` loader, except `batch_sampler`.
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
