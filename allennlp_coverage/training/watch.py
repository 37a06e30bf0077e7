"""Watches a training for what would make its model or its scores worthless."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Optional

import torch
from allennlp.commands.train import TrainModel
from allennlp.common import JsonDict
from allennlp.data import DataLoader, Instance, TensorDict
from allennlp.training import GradientDescentTrainer, TrainerCallback
from allennlp.training.callbacks import console_logger
from overrides import override

from allennlp_coverage.common.display import visible_lines
from allennlp_coverage.common.notices import warn
from allennlp_coverage.data.readers.row_reader import RowReader, metadata_of
from allennlp_coverage.metrics.nli import warn_of_one_answer
from allennlp_coverage.models.cross_encoder import CrossEncoder
from allennlp_coverage.training.progress_bar import shown_callbacks
from allennlp_coverage.training.run_folder import read_json
from allennlp_coverage.training.whole_validation import validate_every_row

# Published sets share a few short pairs by chance.
_MOST_SHARED = 0.05


@TrainModel.register("coverage", constructor="from_partial_objects")
class WatchedTrainModel(TrainModel):
    """The stock training. It adds its checks only where a reader of this package gives the rows."""

    @override
    def run(self) -> JsonDict:
        trainer = self.trainer
        if not isinstance(trainer, GradientDescentTrainer) or not _rows_are_ours(
            trainer.data_loader
        ):
            return super().run()
        _check_rows(trainer.data_loader, trainer._validation_data_loader)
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
        return metrics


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


def _check_rows(training: DataLoader, development: Optional[DataLoader]) -> None:
    labels = {row.get("gold_label") for row in _rows(training)} - {None}
    if len(labels) == 1:
        warn(f"Every training row is labelled {labels.pop()}, so the model learns no other answer.")
    held_out = [_texts(row) for row in _rows(development)]
    shared = set(held_out).intersection(map(_texts, _rows(training)))
    if (count := sum(texts in shared for texts in held_out)) > _MOST_SHARED * len(held_out):
        warn(
            f"{count:,} of the {len(held_out):,} development rows are training rows too, so the "
            "development scores overstate the model."
        )


def _rows(loader: Optional[DataLoader]) -> Iterator[JsonDict]:
    return map(metadata_of, _instances(loader))


def _instances(loader: Optional[DataLoader]) -> list[Instance]:
    """None of a loader that does not keep its rows in memory."""
    return (getattr(loader, "_instances", None) if _rows_are_ours(loader) else None) or []


def _texts(row: JsonDict) -> int:
    return hash(tuple(tuple(row[key]) for key in sorted(row) if key.endswith("_tokens")))


def _last_metrics(folder: Path) -> JsonDict:
    epochs = sorted(
        folder.glob("metrics_epoch_*.json"), key=lambda path: int(path.stem.split("_")[-1])
    )
    return next(filter(None, map(read_json, [folder / "metrics.json", *reversed(epochs)])), {})


def _as_text(record: logging.LogRecord) -> bool:
    """The names of metrics hold the values of users' group columns."""
    record.msg, record.args = visible_lines(record.getMessage()), None
    return True
