"""Watches a training for what would make its model or its scores worthless."""

import logging
from collections import ChainMap
from collections.abc import Iterator, Mapping
from functools import wraps
from itertools import chain, islice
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
from more_itertools import consume, flatten
from overrides import override

from allennlp_coverage.archives.licences import write_licences
from allennlp_coverage.common.display import visible_lines
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.notices import muted, warn
from allennlp_coverage.configs import Config
from allennlp_coverage.data.readers import Part, RowReader, metadata_of
from allennlp_coverage.models.cross_encoder import CrossEncoder
from allennlp_coverage.rows.splits import MOST_SHARED, TEST, TRAIN, VALIDATION, is_seen, leak_keys
from allennlp_coverage.scoring.metrics import warn_of_one_answer
from allennlp_coverage.training.callbacks import shown_callbacks
from allennlp_coverage.training.config_checks import check_scheduler_without_dev
from allennlp_coverage.training.evaluator import left_out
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
        batch = next(batches, None)
        while not dist_reduce_sum(int(batch is None)):
            yield batch  # type: ignore[misc]
            batch = next(batches, None)
        for surplus in chain([] if batch is None else [batch], batches):
            self._model(**surplus)


def _validate_every_row(trainer: GradientDescentTrainer) -> None:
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
        changes, dropped = _held_out(given)
        watched = cast(WatchedTrainModel, super().from_partial_objects(**given | changes))
        watched._dropped_dev = dropped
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
        _validate_every_row(trainer)
        trainer._callbacks.extend(shown_callbacks.get())
        console_logger.logger.addFilter(_as_text)
        try:
            metrics = super().run()
        finally:
            console_logger.logger.removeFilter(_as_text)
        if "epoch" not in metrics:  # It was recovered after its last epoch.
            metrics |= _last_metrics(Path(self.serialization_dir))
        warn_of_one_answer(metrics, "The model", "training_" if dev is None else "best_validation_")
        return metrics | counts

    @override
    def finish(self, metrics: JsonDict) -> None:
        if self.evaluate_on_test:
            metrics |= _prefixed("test", left_out(self.evaluation_data_loader))
        super().finish(metrics)


def _held_out(given: Mapping[str, Any]) -> tuple[Config, dict[str, int]]:
    """
    Takes the arguments of `TrainModel.from_partial_objects`. Returns those to replace, and the
    metrics of a development set that is dropped for being all training rows.
    """
    training = given["dataset_reader"]
    scoring = given.get("validation_dataset_reader") or training
    if not isinstance(training, RowReader):
        return {}, {}
    seen = set[bytes]()
    train = Part(given["train_data_path"], TRAIN)
    changes: Config = {"train_data_path": train}
    paths: Config = {purpose: given.get(f"{purpose}_data_path") for purpose in (VALIDATION, TEST)}
    if not isinstance(scoring, RowReader) or not any(paths.values()):
        return changes, {}

    if train.is_stream:
        train.seen = seen  # Its loader fills this before the next one is made.
    else:
        with muted():
            rows = training.read_rows(Part(train.paths, TRAIN, seen=seen))
            consume(islice(rows, training.max_instances))

    dropped: dict[str, int] = {}
    chosen_by = set[bytes]()
    if paths[VALIDATION] is not None:
        dev = changes["validation_data_path"] = Part(paths[VALIDATION], VALIDATION, seen)
        keys = _keys(scoring, dev)
        chosen_by, shared = set(flatten(keys)), sum(is_seen(each, seen) for each in keys)
        if dev.is_stream:
            dev.seen = chosen_by
        if shared:
            outcome = "the last epoch is kept" if shared == len(keys) else "they are left out"
            warn(
                f"{shared:,} of the {len(keys):,} development rows {scoring.shared_with} the "
                f"training data, so {outcome}."
            )
        if keys and shared == len(keys):
            check_scheduler_without_dev(given["trainer"]._params.params)
            changes["validation_data_path"] = None
            dropped = {"count": 0, "left_out": shared, "left_out_shared": shared}
            if counted := given.get("datasets_for_vocab_creation"):
                changes["datasets_for_vocab_creation"] = [n for n in counted if n != VALIDATION]
    if paths[TEST] is not None:
        # A view, not a copy, since the rows of a pipe are still to come.
        both = ChainMap[bytes, Any](seen, chosen_by)  # type: ignore[arg-type]
        known = both if given.get("evaluate_on_test") else {}
        test = changes["test_data_path"] = Part(paths[TEST], TEST, known)
        keys = _keys(scoring, test) if known else []
        shared = sum(is_seen(each, known) for each in keys)
        if shared > MOST_SHARED * len(keys):
            raise InputError(
                f"{test}: {shared:,} of its {len(keys):,} rows {scoring.shared_with} the training "
                "or development data, so it is no test set."
            )
    return changes, dropped


def _keys(reader: RowReader, part: Part) -> list[tuple[bytes, ...]]:
    """Of each of its rows. Those of a pipe are left for its loader."""
    if part.is_stream:
        return []
    with muted():
        rows = reader.read_rows(Part(part.paths, part.purpose))
        return list(map(leak_keys, islice(rows, reader.max_instances)))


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


def _is_ours(loader: Optional[DataLoader]) -> bool:
    return isinstance(getattr(loader, "reader", None), RowReader)


def _check_labels(training: DataLoader) -> None:
    labels = {metadata_of(each).get("gold_label") for each in _instances(training)} - {None}
    if len(labels) == 1:
        warn(f"Every training row is labelled {labels.pop()}, so the model learns no other answer.")


def _instances(loader: Optional[DataLoader]) -> list[Instance]:
    """None of a loader that does not keep its rows in memory."""
    return (getattr(loader, "_instances", None) if _is_ours(loader) else None) or []


def _last_metrics(folder: Path) -> JsonDict:
    epochs = sorted(
        folder.glob("metrics_epoch_*.json"), key=lambda path: int(path.stem.split("_")[-1])
    )
    return next(filter(None, map(read_json, [folder / "metrics.json", *reversed(epochs)])), {})


def _as_text(record: logging.LogRecord) -> bool:
    """The names of metrics hold the values of users' group columns."""
    record.msg, record.args = visible_lines(record.getMessage()), None
    return True
