"""One bar for a whole training, for a program or a notebook."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from allennlp.training import GradientDescentTrainer, TrainerCallback
from overrides import override
from tqdm.auto import tqdm

# It is no part of the config, which `allennlp train --recover` may be given later.
shown_callbacks: ContextVar[tuple[TrainerCallback, ...]] = ContextVar("shown", default=())


@contextmanager
def progress_bar() -> Iterator[None]:
    """A training that starts within the block draws its bar on the present standard error."""
    token = shown_callbacks.set((bar := _Bar(),))
    try:
        yield
    finally:
        shown_callbacks.reset(token)
        bar.close()


class _Bar(TrainerCallback):
    def __init__(self) -> None:
        super().__init__("")
        self._bar = tqdm(desc="Reading", unit="step", file=sys.stderr, mininterval=0.5)
        self._steps = 0

    @override(check_signature=False)
    def on_start(self, trainer: GradientDescentTrainer, **kwargs: object) -> None:
        self._steps = -(-len(trainer.data_loader) // trainer._num_gradient_accumulation_steps)
        self._bar.set_description("Training", refresh=False)
        self._bar.reset(self._steps * trainer._num_epochs)

    @override(check_signature=False)
    def on_batch(self, *args: object, is_training: bool = True, **kwargs: object) -> None:
        self._bar.update(int(is_training and self._bar.n < self._bar.total))

    @override(check_signature=False)
    def on_epoch(
        self, trainer: object, metrics: Mapping[str, float], epoch: int, **kwargs: object
    ) -> None:
        self._bar.n = self._steps * (epoch + 1)
        keys = [key for key in ("validation_accuracy", "validation_f1") if key in metrics]
        self._bar.set_postfix({key: metrics[key] for key in ("training_loss", *keys)})

    def close(self) -> None:
        self._bar.close()
