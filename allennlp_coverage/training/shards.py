"""Has a `distributed` run score every development row, even if its shards are uneven."""

from collections.abc import Iterator
from itertools import chain
from typing import Optional

import torch
from allennlp.common.util import is_distributed
from allennlp.data import DataLoader, TensorDict
from allennlp.nn.util import dist_reduce_sum
from allennlp.training import GradientDescentTrainer

from allennlp_coverage.configs import is_our_class


class _EvenShards:
    """
    Wraps a loader, and yields batches as long as every process has one.

    The batches that are then left go straight to the model, whose metrics count them.
    """

    def __init__(self, loader: DataLoader, model: torch.nn.Module) -> None:
        self._loader, self._model = loader, model

    def __getattr__(self, name: str) -> object:
        return getattr(self._loader, name)

    def __len__(self) -> int:
        return len(self._loader)

    def __iter__(self) -> Iterator[TensorDict]:
        batches = iter(self._loader)
        batch = next(batches, None)
        while _every_process_has(batch):
            yield batch  # type: ignore[misc]
            batch = next(batches, None)
        if batch is not None:
            for surplus in chain([batch], batches):
                self._model(**surplus)


def _every_process_has(batch: Optional[TensorDict]) -> bool:
    num_finished = dist_reduce_sum(1 if batch is None else 0)
    return num_finished == 0


def validate_every_row(trainer: GradientDescentTrainer) -> None:
    """
    Makes a distributed `trainer` also score the extra development batches of its longer shards.

    The stock trainer drops them, since a stock metric waits for all processes at each batch. Our
    metrics meet only once, at the end, so they can count those too.
    """
    model, loader = trainer.model, trainer._validation_data_loader
    # Unlike a sharded model, this one runs without its peers.
    is_whole = isinstance(trainer._pytorch_model, torch.nn.parallel.DistributedDataParallel)
    if is_distributed() and is_our_class(type(model)) and is_whole and loader is not None:
        trainer._validation_data_loader = _EvenShards(loader, model)  # type: ignore[assignment]
