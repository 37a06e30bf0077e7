"""Watches a training for what would make its model or its scores worthless."""

import logging
from collections.abc import Iterator
from functools import wraps
from itertools import chain
from pathlib import Path
from typing import Any, Optional, cast

import torch
from allennlp.commands.train import TrainModel
from allennlp.common import JsonDict
from allennlp.common.util import is_distributed
from allennlp.data import DataLoader, Instance, TensorDict
from allennlp.nn.util import dist_reduce_sum
from allennlp.training import GradientDescentTrainer, TrainerCallback
from allennlp.training.callbacks import console_logger
from overrides import override

from allennlp_coverage.common.display import visible_lines
from allennlp_coverage.common.notices import warn
from allennlp_coverage.data.readers import RowReader, metadata_of
from allennlp_coverage.models.cross_encoder import CrossEncoder
from allennlp_coverage.scoring.metrics import warn_of_one_answer
from allennlp_coverage.training.callbacks import shown_callbacks
from allennlp_coverage.training.evaluator import left_out
from allennlp_coverage.training.parts import held_out
from allennlp_coverage.training.recovery import read_json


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


@TrainModel.register("coverage", constructor="from_partial_objects")
class WatchedTrainModel(TrainModel):
    """The stock training. It adds its checks only where a reader of this package gives the rows."""

    _dropped_dev: dict[str, int]

    @classmethod
    @wraps(TrainModel.from_partial_objects.__func__)  # type: ignore[attr-defined]
    def from_partial_objects(cls, **given: Any) -> "WatchedTrainModel":
        changes, dropped = held_out(given)
        watched = cast(WatchedTrainModel, super().from_partial_objects(**given | changes))
        watched._dropped_dev = dropped
        return watched

    @override
    def run(self) -> JsonDict:
        trainer = self.trainer
        if not isinstance(trainer, GradientDescentTrainer) or not _rows_are_ours(
            trainer.data_loader
        ):
            return super().run()
        _check_labels(trainer.data_loader)
        of_dev = left_out(trainer._validation_data_loader) or self._dropped_dev
        counts = _prefixed("training", left_out(trainer.data_loader))
        counts |= _prefixed("validation", of_dev)
        if trainer._validation_data_loader is None:
            trainer._callbacks.append(_TryLastWeights(self.serialization_dir))
        if isinstance(model := trainer.model, CrossEncoder):
            for loader in (trainer.data_loader, trainer._validation_data_loader):
                model.count_pieces(_instances(loader))
            if trainer._primary:
                model.save_files(Path(self.serialization_dir))
        validate_every_row(trainer)
        trainer._callbacks.extend(shown_callbacks.get())
        console_logger.logger.addFilter(_as_text)
        try:
            metrics = super().run()
        finally:
            console_logger.logger.removeFilter(_as_text)
        if "epoch" not in metrics:  # It was recovered after its last epoch.
            metrics |= _last_metrics(Path(self.serialization_dir))
        validated = trainer._validation_data_loader is not None
        warn_of_one_answer(metrics, "The model", "best_validation_" if validated else "training_")
        return metrics | counts

    @override
    def finish(self, metrics: JsonDict) -> None:
        if self.evaluate_on_test:
            metrics |= _prefixed("test", left_out(self.evaluation_data_loader))
        super().finish(metrics)


def _prefixed(prefix: str, metrics: JsonDict) -> JsonDict:
    return {f"{prefix}_{name}": value for name, value in metrics.items()}


class _TryLastWeights(TrainerCallback):
    """Without a development set nothing else runs them, and a model refuses to answer NaN."""

    _batch: Optional[JsonDict] = None

    @override(check_signature=False)
    def on_batch(
        self, trainer: object, batch_inputs: list[TensorDict], *args: object, **kwargs: object
    ) -> None:
        self._batch = batch_inputs[-1]

    @override(check_signature=False)
    def on_epoch(
        self, trainer: GradientDescentTrainer, metrics: object, epoch: int, **kwargs: object
    ) -> None:
        if epoch == trainer._num_epochs - 1 and self._batch is not None:
            with torch.no_grad():
                trainer.model.eval()(**self._batch)
            trainer.model.get_metrics(reset=True)


def _rows_are_ours(loader: Optional[DataLoader]) -> bool:
    return isinstance(getattr(loader, "reader", None), RowReader)


def _check_labels(training: DataLoader) -> None:
    labels = {metadata_of(each).get("gold_label") for each in _instances(training)} - {None}
    if len(labels) == 1:
        warn(f"Every training row is labelled {labels.pop()}, so the model learns no other answer.")


def _instances(loader: Optional[DataLoader]) -> list[Instance]:
    """None of a loader that does not keep its rows in memory."""
    return (getattr(loader, "_instances", None) if _rows_are_ours(loader) else None) or []


def _last_metrics(folder: Path) -> JsonDict:
    epochs = sorted(
        folder.glob("metrics_epoch_*.json"), key=lambda path: int(path.stem.split("_")[-1])
    )
    return next(filter(None, map(read_json, [folder / "metrics.json", *reversed(epochs)])), {})


def _as_text(record: logging.LogRecord) -> bool:
    """The names of metrics hold the values of users' group columns."""
    record.msg, record.args = visible_lines(record.getMessage()), None
    return True
