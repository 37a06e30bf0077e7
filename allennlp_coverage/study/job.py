"""What one process does for one run: train it if need be, then answer some sets."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

import torch
from allennlp.common import JsonDict, Params
from allennlp.models.archival import archive_model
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
from allennlp_coverage.study.plan import Run
from allennlp_coverage.study.results import VERSIONS, library_versions
from allennlp_coverage.study.sets import TASKS, ExampleSet
from allennlp_coverage.training.preparation import prepared
from allennlp_coverage.training.recovery import RunFolder, read_json
from allennlp_coverage.training.start import train_model

ARCHIVE = "model.tar.gz"


def _ensure_archive(config: Config, folder: Path, packages: list[str]) -> None:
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
    """With our checkpointer, and GPUs counted from 0, since a run sees only its own."""
    params = Params(config).duplicate()
    trainer = params.params["trainer"]
    if has_stock_trainer(config) and trainer.get("checkpointer", {}) is not None:
        trainer["checkpointer"] = {"type": "resumable"} | trainer.get("checkpointer", {})
    if (trainer.get("cuda_device") or 0) > 0:
        trainer["cuda_device"] = 0
    devices = (params.params.get("distributed") or {}).get("cuda_devices", [])
    devices[:] = [index if device >= 0 else device for index, device in enumerate(devices)]
    return params


def has_whole_archive(folder: Path) -> bool:
    """AllenNLP writes metrics.json when training ends, and the archive after it."""
    try:
        verify(folder / ARCHIVE)
    except (OSError, InputError):
        return False
    return read_json(folder / "metrics.json") is not None


@dataclass(frozen=True)
class Job:
    run: Run
    files: RunFiles
    # Each set to answer, with the predictor to answer it by.
    sets: list[tuple[ExampleSet, Optional[str]]]

    @property
    def is_done(self) -> bool:
        return all(_is_answered(self.files, *each) for each in self.sets)

    @property
    def trains(self) -> bool:
        return not (self.run.cell.archive or self.files.seems_trained)

    def save(self) -> Path:
        """Writes the file that `work` takes."""
        order = {
            "config": self.run.config,
            "files": self.run.cell.files,
            "code": self.run.cell.code,
            "predictor": self.run.cell.predictor,
            "archive": self.run.cell.archive,
            "task": self.sets[0][0].task.name,
            "sets": [
                {
                    "set": [each.name, each.paths, each.reader],
                    "purpose": each.purpose,
                    "key": each.key,
                    "by": predictor,
                }
                for each, predictor in self.sets
            ],
        }
        self.files.of_job("error").unlink(missing_ok=True)
        write_whole(self.files.of_job("json"), json.dumps(order, indent=1))
        return self.files.of_job("json")


def _is_answered(files: RunFiles, example_set: ExampleSet, predictor: Optional[str]) -> bool:
    path = files.predictions(example_set, predictor)
    return path.exists() and not is_first_format(path, example_set)


def work(path: Path, packages: list[str]) -> None:
    """Does a saved job. A failure's cause is left beside it."""
    files = RunFiles(path.parent.parent, path.stem)
    with FileLock(files.of_job("lock")):  # A process from an earlier start may still be at it.
        try:
            _work(json.loads(path.read_bytes()), files, packages)
        except Exception as error:
            write_whole(files.of_job("error"), f"{type(error).__name__}: {error}")
            raise


def _work(order: JsonDict, files: RunFiles, packages: list[str]) -> None:
    config, task = order["config"], TASKS[order["task"]]
    _check_unchanged(order["files"])
    _check_same_code(order)
    if not order.get("archive"):
        _train(order, files, packages)

    on_gpu = torch.cuda.is_available() and config["trainer"].get("cuda_device") != -1
    model = order.get("archive") or str(files.folder / ARCHIVE)
    archive = load_model(model, config.get("overrides"), 0 if on_gpu else -1)
    for entry in order["sets"]:
        name, paths, reader = entry["set"]
        example_set = ExampleSet(name, paths, reader, task, entry.get("purpose", TEST))
        if example_set.key != entry["key"]:
            raise InputError(f"{name} has changed since the study started.")
        if not _is_answered(files, example_set, entry["by"]):
            reader = archive.validation_dataset_reader
            answering = model_for(example_set, archive.model, reader, entry["by"])
            answers = answering.answer(example_set.rows)
            path = files.predictions(example_set, entry["by"])
            if path.exists():
                # Its scores may be in print, and another processor could round an answer otherwise.
                answers = answers._replace(given=read_answers(path, example_set).given)
            write_predictions(path, example_set, answers)


def _train(order: JsonDict, files: RunFiles, packages: list[str]) -> None:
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
    """A job that an earlier release queued has no record of its code."""
    code = code_of(order["config"], order.get("predictor"))
    for name, digest in order.get("code", {}).items():
        if code.get(name, digest) != digest:
            raise InputError(f"The code of {name} has changed since the study started.")
