"""Two of AllenNLP's schedulers, each with one fault mended."""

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
    """
    Lowers the learning rate when the validation metric stops improving.

    It has the stock scheduler's parameters, but ignores `verbose`, which today's torch refuses.
    """

    def __init__(self, optimizer: Optimizer, verbose: bool = False, **kwargs: Any) -> None:
        self.lr_scheduler = ReduceLROnPlateau(optimizer, **kwargs)  # type: ignore[assignment]


@LearningRateScheduler.register("shared_slanted_triangular")
class SharedSlantedTriangular(SlantedTriangular):
    """
    Raises and then lowers the learning rate, alike in every process of a `distributed` run.

    It has the parameters of the stock `slanted_triangular`. All processes count the shortest
    shard's steps, as the trainer does. Otherwise uneven shards would get different rates, and their
    weights would drift apart.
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
