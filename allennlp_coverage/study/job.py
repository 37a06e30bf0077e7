"""What one process does for one run: train it if need be, then answer some sets."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

import torch
from allennlp.common import JsonDict, Params
from allennlp.models.archival import Archive, archive_model
from filelock import FileLock

from allennlp_coverage.archives.pretrained import load_model
from allennlp_coverage.archives.unpacking import verify
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.files import write_whole
from allennlp_coverage.configs import Config, has_stock_trainer, is_resumable
from allennlp_coverage.fingerprints import fingerprint_files
from allennlp_coverage.rows.splits import TEST
from allennlp_coverage.study.answering import model_for
from allennlp_coverage.study.code import code_of
from allennlp_coverage.study.folder import (
    RunFiles,
    is_first_format,
    read_answers,
    write_predictions,
)
from allennlp_coverage.study.plan import Run, distributed_devices
from allennlp_coverage.study.results import VERSIONS, library_versions
from allennlp_coverage.study.sets import TASKS, ExampleSet
from allennlp_coverage.training.preparation import prepared
from allennlp_coverage.training.recovery import RunFolder, read_json
from allennlp_coverage.training.start import train_model

ARCHIVE = "model.tar.gz"


def _ensure_archive(config: Config, folder: Path, packages: list[str]) -> None:
    """Does what is left until a run has its archive: nothing, packing, resuming or training."""
    if has_whole_archive(folder):
        return
    if read_json(folder / "metrics.json") is not None and (folder / "best.th").exists():
        archive_model(folder, include_in_archive=prepared(config).get("include_in_archive"))
        return

    # An interrupted trainer archives its best epoch so far, which must not pass for the result.
    for name in ("metrics.json", ARCHIVE):
        (folder / name).unlink(missing_ok=True)
    params = _as_trained(config)
    # Other checkpointers may leave half files, so their runs start again.
    can_resume = is_resumable(params.params) and not config["trainer"].get("moving_average")
    recover = can_resume and RunFolder(folder).has_checkpoint
    if recover:
        # The run's key vouches for the config, whatever a kill has left of its file.
        (folder / "config.json").write_text("")
        shutil.rmtree(folder / "predictions", ignore_errors=True)
    train_model(
        params,
        folder,
        recover=recover,
        force=not recover,
        include_package=packages,
        file_friendly_logging=True,
    )


def _as_trained(config: Config) -> Params:
    """A config as the job trains it: with our checkpointer, and with its GPUs counted from 0."""
    params = Params(config).duplicate()
    trainer = params.params["trainer"]
    checkpointer = trainer.get("checkpointer", {})
    if has_stock_trainer(config) and checkpointer is not None:
        trainer["checkpointer"] = {"type": "resumable"} | checkpointer
    # A run sees only the GPUs that it was given.
    if (trainer.get("cuda_device") or 0) > 0:
        trainer["cuda_device"] = 0
    devices = distributed_devices(params.params)
    for index, device in enumerate(devices):
        if device >= 0:
            devices[index] = index
    return params


def has_whole_archive(folder: Path) -> bool:
    """Whether a run's archive is undamaged, and its training ended, as metrics.json shows."""
    try:
        verify(folder / ARCHIVE)
    except (OSError, InputError):
        return False
    return read_json(folder / "metrics.json") is not None


@dataclass(frozen=True)
class Job:
    """The work that is left for one run."""

    run: Run
    files: RunFiles
    # Each set to answer, with the predictor to answer it by.
    sets: list[tuple[ExampleSet, Optional[str]]]

    @property
    def is_done(self) -> bool:
        return all(
            _is_answered(self.files, example_set, predictor) for example_set, predictor in self.sets
        )

    @property
    def trains(self) -> bool:
        return not (self.run.cell.archive or self.files.seems_trained)

    def save(self) -> Path:
        """Writes the order that `work` takes, and returns its path."""
        first_set, _ = self.sets[0]
        order = {
            "config": self.run.config,
            "files": self.run.cell.files,
            "code": self.run.cell.code,
            "predictor": self.run.cell.predictor,
            "archive": self.run.cell.archive,
            "task": first_set.task.name,
            "sets": [
                {
                    "set": [example_set.name, example_set.paths, example_set.reader],
                    "purpose": example_set.purpose,
                    "key": example_set.key,
                    "by": predictor,
                }
                for example_set, predictor in self.sets
            ],
        }
        self.files.of_job("error").unlink(missing_ok=True)
        write_whole(self.files.of_job("json"), json.dumps(order, indent=1))
        return self.files.of_job("json")


def _is_answered(files: RunFiles, example_set: ExampleSet, predictor: Optional[str]) -> bool:
    path = files.predictions(example_set, predictor)
    return path.exists() and not is_first_format(path, example_set)


def work(path: Path, packages: list[str]) -> None:
    """
    Does a saved job. A failure's cause is left beside it.

    `path` is the job's file, and `packages` are the study's `--include-package`.
    """
    files = RunFiles(path.parent.parent, path.stem)
    with FileLock(files.of_job("lock")):  # A process from an earlier start may still be at it.
        try:
            _work(json.loads(path.read_bytes()), files, packages)
        except Exception as error:
            write_whole(files.of_job("error"), f"{type(error).__name__}: {error}")
            raise


def _work(order: JsonDict, files: RunFiles, packages: list[str]) -> None:
    config = order["config"]
    _check_unchanged(order["files"])
    _check_same_code(order)
    if not order.get("archive"):
        _train(order, files, packages)

    on_gpu = torch.cuda.is_available() and config["trainer"].get("cuda_device") != -1
    model = order.get("archive") or str(files.folder / ARCHIVE)
    archive = load_model(model, config.get("overrides"), 0 if on_gpu else -1)
    for entry in order["sets"]:
        name, paths, reader = entry["set"]
        purpose = entry.get("purpose", TEST)
        example_set = ExampleSet(name, paths, reader, TASKS[order["task"]], purpose)
        if example_set.key != entry["key"]:
            raise InputError(f"{name} has changed since the study started.")
        if not _is_answered(files, example_set, entry["by"]):
            _answer(archive, files, example_set, entry["by"])


def _answer(
    archive: Archive, files: RunFiles, example_set: ExampleSet, predictor: Optional[str]
) -> None:
    model = model_for(example_set, archive.model, archive.validation_dataset_reader, predictor)
    answers = model.answer(example_set.rows)
    path = files.predictions(example_set, predictor)
    if path.exists():
        # A file of format 1 gains only probabilities. Its scores may be in print, and another
        # processor could round an answer otherwise.
        answers = answers._replace(given=read_answers(path, example_set).given)
    write_predictions(path, example_set, answers)


def _train(order: JsonDict, files: RunFiles, packages: list[str]) -> None:
    """Trains a run if need be. It is set aside if one of its files has changed meanwhile."""
    was_trained = files.seems_trained
    _ensure_archive(order["config"], files.folder, packages)
    try:
        _check_unchanged(order["files"])
    except InputError:
        if not was_trained:  # Nobody knows which version it read.
            taken = len(list(files.folder.parent.glob(f"{files.name}.set_aside*")))
            files.folder.rename(f"{files.folder}.set_aside{taken + 1}")
        raise
    if not (files.folder / VERSIONS).exists():
        write_whole(files.folder / VERSIONS, json.dumps(library_versions()))


def _check_unchanged(files: dict[str, str]) -> None:
    for path, sha256 in files.items():
        if sha256 not in fingerprint_files(path, "path").values():
            raise InputError(f"{path} has changed since the study started.")


def _check_same_code(order: JsonDict) -> None:
    """Refuses code that has changed since the job was saved. Older jobs have no record of it."""
    code = code_of(order["config"], order.get("predictor"))
    for name, digest in order.get("code", {}).items():
        if code.get(name, digest) != digest:
            raise InputError(f"The code of {name} has changed since the study started.")
