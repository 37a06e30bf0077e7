"""The one progress bar of a training that a program starts."""

import math
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from allennlp.training import GradientDescentTrainer, TrainerCallback
from overrides import override
from tqdm.auto import tqdm

# The bar reaches the trainer through this and not through the config, which `allennlp train
# --recover` may be given later.
shown_callbacks: ContextVar[tuple[TrainerCallback, ...]] = ContextVar("shown", default=())


@contextmanager
def progress_bar() -> Iterator[None]:
    """A training that starts within the block draws its bar on the present standard error."""
    with tqdm(desc="Reading", unit="step", file=sys.stderr, mininterval=0.5) as bar:
        token = shown_callbacks.set((_Bar(bar),))
        try:
            yield
        finally:
            shown_callbacks.reset(token)


class _Bar(TrainerCallback):
    def __init__(self, bar: tqdm) -> None:
        super().__init__("")
        self._bar, self._steps_per_epoch = bar, 0

    @override(check_signature=False)
    def on_start(self, trainer: GradientDescentTrainer, **kwargs: object) -> None:
        batches_per_step = trainer._num_gradient_accumulation_steps
        self._steps_per_epoch = math.ceil(len(trainer.data_loader) / batches_per_step)
        self._bar.set_description("Training", refresh=False)
        self._bar.reset(self._steps_per_epoch * trainer._num_epochs)

    @override(check_signature=False)
    def on_batch(self, *args: object, is_training: bool = True, **kwargs: object) -> None:
        if is_training and self._bar.n < self._bar.total:
            self._bar.update()

    @override(check_signature=False)
    def on_epoch(
        self, trainer: object, metrics: Mapping[str, float], epoch: int, **kwargs: object
    ) -> None:
        self._bar.n = self._steps_per_epoch * (epoch + 1)
        shown = ("validation_accuracy", "validation_map", "validation_f1")
        keys = [key for key in shown if key in metrics]
        self._bar.set_postfix({key: metrics[key] for key in ("training_loss", *keys)})
