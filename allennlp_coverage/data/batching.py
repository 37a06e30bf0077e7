"""The loader that fills each batch up to a bound."""

from typing import Any

from allennlp.common.checks import ConfigurationError
from allennlp.data import DataLoader, DatasetReader

from allennlp_coverage.data.fast_loader import FastDataLoader
from allennlp_coverage.data.samplers import MAX_BATCH_TOKENS, BoundedSampler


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
