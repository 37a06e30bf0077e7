"""Watches a training for what would make its model or its scores worthless."""

import logging
from functools import wraps
from pathlib import Path
from typing import Any, Optional, cast

import torch
from allennlp.commands.train import TrainModel
from allennlp.common import JsonDict
from allennlp.data import DataLoader, Instance, TensorDict
from allennlp.training import GradientDescentTrainer, TrainerCallback
from allennlp.training.callbacks import console_logger
from overrides import override

from allennlp_coverage.archives.licences import write_licences
from allennlp_coverage.common.display import visible_lines
from allennlp_coverage.common.notices import warn
from allennlp_coverage.data.readers import RowReader, metadata_of
from allennlp_coverage.models.cross_encoder import CrossEncoder
from allennlp_coverage.scoring.metrics import warn_of_one_answer
from allennlp_coverage.training.evaluator import left_out
from allennlp_coverage.training.held_out import hold_out
from allennlp_coverage.training.progress import shown_callbacks
from allennlp_coverage.training.recovery import read_json
from allennlp_coverage.training.shards import validate_every_row


@TrainModel.register("coverage", constructor="from_partial_objects")
class WatchedTrainModel(TrainModel):
    """
    AllenNLP's training, with its parameters and with checks of the data and the results.

    It keeps training rows out of the other sets, counts the rows that were left out, and warns of
    a model that gives only one answer. The checks apply only to rows from a reader of this package.
    """

    _dropped_dev: dict[str, int]

    @classmethod
    @wraps(TrainModel.from_partial_objects.__func__)  # type: ignore[attr-defined]
    def from_partial_objects(cls, **arguments: Any) -> "WatchedTrainModel":
        held_out = hold_out(arguments)
        arguments |= held_out.changes
        watched = cast(WatchedTrainModel, super().from_partial_objects(**arguments))
        watched._dropped_dev = held_out.dropped_dev
        return watched

    @override
    def run(self) -> JsonDict:
        trainer = self.trainer
        write_licences(self.model, Path(self.serialization_dir))
        if not (isinstance(trainer, GradientDescentTrainer) and _is_ours(trainer.data_loader)):
            return super().run()
        training, dev = trainer.data_loader, trainer._validation_data_loader
        _check_labels(training)
        counts = _prefixed("training", left_out(training))
        counts |= _prefixed("validation", left_out(dev) or self._dropped_dev)
        if dev is None:
            trainer._callbacks.append(_TryLastWeights(self.serialization_dir))
        if isinstance(trainer.model, CrossEncoder):
            for loader in (training, dev):
                trainer.model.count_pieces(_instances(loader))
            if trainer._primary:
                trainer.model.save_files(Path(self.serialization_dir))
        validate_every_row(trainer)
        trainer._callbacks.extend(shown_callbacks.get())
        console_logger.logger.addFilter(_escape_record)
        try:
            metrics = super().run()
        finally:
            console_logger.logger.removeFilter(_escape_record)
        if "epoch" not in metrics:  # It was recovered after its last epoch.
            metrics |= _last_metrics(Path(self.serialization_dir))
        prefix = "training_" if dev is None else "best_validation_"
        warn_of_one_answer(metrics, "The model", prefix)
        return metrics | counts

    @override
    def finish(self, metrics: JsonDict) -> None:
        if self.evaluate_on_test:
            metrics |= _prefixed("test", left_out(self.evaluation_data_loader))
        super().finish(metrics)


def _prefixed(prefix: str, metrics: JsonDict) -> JsonDict:
    return {f"{prefix}_{name}": value for name, value in metrics.items()}


class _TryLastWeights(TrainerCallback):
    """
    Runs one batch after the last epoch, so that a model whose weights give NaN refuses now.

    Without a development set, nothing else would run those weights before they are saved.
    """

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


def _is_ours(loader: Optional[DataLoader]) -> bool:
    return isinstance(getattr(loader, "reader", None), RowReader)


def _check_labels(training: DataLoader) -> None:
    labels = {metadata_of(each).get("gold_label") for each in _instances(training)} - {None}
    if len(labels) == 1:
        warn(f"Every training row is labelled {labels.pop()}, so the model learns no other answer.")


def _instances(loader: Optional[DataLoader]) -> list[Instance]:
    """The rows that a loader keeps in memory, if a reader of this package has read them."""
    if not _is_ours(loader):
        return []
    return getattr(loader, "_instances", None) or []


def _last_metrics(folder: Path) -> JsonDict:
    """The latest metrics that a run has written whole."""

    def epoch_of(path: Path) -> int:
        return int(path.stem.removeprefix("metrics_epoch_"))

    latest_first = sorted(folder.glob("metrics_epoch_*.json"), key=epoch_of, reverse=True)
    for path in [folder / "metrics.json", *latest_first]:
        if metrics := read_json(path):
            return metrics
    return {}


def _escape_record(record: logging.LogRecord) -> bool:
    """Escapes control characters, since the names of metrics hold values from users' files."""
    record.msg, record.args = visible_lines(record.getMessage()), None
    return True
