"""Validation under `distributed` that scores every row."""

from collections.abc import Iterator
from itertools import chain

import torch
from allennlp.common.util import is_distributed
from allennlp.data import DataLoader, TensorDict
from allennlp.nn.util import dist_reduce_sum
from allennlp.training import GradientDescentTrainer


class _EvenShards:
    """Yields batches while every process has one, and puts the rest through the model itself."""

    def __init__(self, loader: DataLoader, model: torch.nn.Module) -> None:
        self._loader, self._model = loader, model

    def __getattr__(self, name: str) -> object:
        return getattr(self._loader, name)

    def __len__(self) -> int:
        return len(self._loader)

    def __iter__(self) -> Iterator[TensorDict]:
        batches = iter(self._loader)
        while not dist_reduce_sum(int((batch := next(batches, None)) is None)):
            yield batch  # type: ignore[misc]
        for surplus in chain([] if batch is None else [batch], batches):
            self._model(**surplus)


def validate_every_row(trainer: GradientDescentTrainer) -> None:
    """
    The stock trainer drops the batches that one shard has over another, since a stock metric waits
    for all processes at each batch. Ours meet once, at the end, so they can count those too.
    """
    model, loader = trainer.model, trainer._validation_data_loader
    is_ours = any(each.__module__.startswith("allennlp_coverage.") for each in type(model).__mro__)
    # Unlike a sharded model, this one runs without its peers.
    is_whole = isinstance(trainer._pytorch_model, torch.nn.parallel.DistributedDataParallel)
    if is_distributed() and is_ours and is_whole and loader is not None:
        trainer._validation_data_loader = _EvenShards(loader, model)  # type: ignore[assignment]
