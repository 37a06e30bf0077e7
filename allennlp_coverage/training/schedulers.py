"""Two of AllenNLP's schedulers, each without one fault."""

from typing import Any, Optional

from allennlp.nn.util import dist_reduce
from allennlp.training.learning_rate_schedulers import (
    LearningRateScheduler,
    ReduceOnPlateauLearningRateScheduler,
    SlantedTriangular,
)
from allennlp.training.optimizers import Optimizer
from torch.distributed import ReduceOp
from torch.optim.lr_scheduler import ReduceLROnPlateau


class ReduceOnPlateau(ReduceOnPlateauLearningRateScheduler):
    """The stock scheduler, except that `verbose` is ignored: today's torch refuses it."""

    def __init__(self, optimizer: Optimizer, verbose: bool = False, **kwargs: Any) -> None:
        self.lr_scheduler = ReduceLROnPlateau(optimizer, **kwargs)  # type: ignore[assignment]


@LearningRateScheduler.register("shared_slanted_triangular")
class SharedSlantedTriangular(SlantedTriangular):
    """
    The stock scheduler, except that all processes count the shortest shard's steps, as the trainer
    does. Otherwise uneven shards get different rates, and their weights drift apart.
    """

    def __init__(
        self,
        optimizer: Optimizer,
        num_epochs: int,
        num_steps_per_epoch: Optional[int] = None,
        **kwargs: Any,
    ) -> None:
        if num_steps_per_epoch is not None:
            num_steps_per_epoch = dist_reduce(num_steps_per_epoch, ReduceOp.MIN)
        super().__init__(optimizer, num_epochs, num_steps_per_epoch, **kwargs)
