"""The stock loader's and bucket sampler's batches, bounded in size and with less work a row."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, cast

import numpy
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Batch, BatchSampler, DataLoader, DatasetReader, Instance, TensorDict
from allennlp.data.data_loaders import MultiProcessDataLoader
from allennlp.data.data_loaders.data_collator import DataCollator
from allennlp.data.dataset_readers.dataset_reader import DatasetReaderInput
from allennlp.data.fields import LabelField, MetadataField
from allennlp.data.samplers.bucket_batch_sampler import BucketBatchSampler, add_noise_to_value
from overrides import override

from allennlp_coverage.data.fields.label_field import NliLabelField
from allennlp_coverage.data.fields.pair_field import PairField
from allennlp_coverage.data.fields.words_field import WordsField
from allennlp_coverage.data.loaders.samplers import MAX_BATCH_TOKENS, BoundedSampler, CuttingSampler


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
            raise ConfigurationError("The 'bounded' data loader takes no batch_sampler.")
        sampler = BoundedSampler(batch_size, max_batch_tokens, shuffle)
        super().__init__(reader, data_path, batch_sampler=sampler, **kwargs)
