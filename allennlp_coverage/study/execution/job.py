"""What one process does for one run: train it if need be, then answer some sets."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

import torch
from allennlp.common import JsonDict
from allennlp.common.checks import ConfigurationError
from filelock import FileLock

from allennlp_coverage.common.fingerprints import fingerprint_files
from allennlp_coverage.common.whole_files import write_whole
from allennlp_coverage.data.rows.splits import TEST
from allennlp_coverage.pretrained import load_model
from allennlp_coverage.study.execution.training import ARCHIVE, ensure_archive
from allennlp_coverage.study.planning.example_sets import ExampleSet
from allennlp_coverage.study.planning.folder import RunFiles
from allennlp_coverage.study.planning.plan import Run
from allennlp_coverage.study.planning.tasks import TASKS
from allennlp_coverage.study.scoring.answering import Answerer
from allennlp_coverage.study.scoring.predictions import (
    is_first_format,
    read_answers,
    write_predictions,
)
from allennlp_coverage.study.scoring.results import VERSIONS, library_versions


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
    if not order.get("archive"):
        _train(order, files, packages)

    on_gpu = torch.cuda.is_available() and config["trainer"].get("cuda_device") != -1
    model = order.get("archive") or str(files.folder / ARCHIVE)
    archive = load_model(model, config.get("overrides"), 0 if on_gpu else -1)
    for entry in order["sets"]:
        name, paths, reader = entry["set"]
        example_set = ExampleSet(name, paths, reader, task, entry.get("purpose", TEST))
        if example_set.key != entry["key"]:
            raise ConfigurationError(f"{name} has changed since the study started.")
        if not _is_answered(files, example_set, entry["by"]):
            reader = archive.validation_dataset_reader
            answers = Answerer(archive.model, reader, config, example_set, entry["by"])(
                example_set.rows
            )
            if (path := files.predictions(example_set, entry["by"])).exists():
                # Its scores may be in print, and another processor could round an answer otherwise.
                answers = answers._replace(given=read_answers(path, example_set).given)
            write_predictions(path, example_set, answers)


def _train(order: JsonDict, files: RunFiles, packages: list[str]) -> None:
    was_trained = files.seems_trained
    ensure_archive(order["config"], files.folder, packages)
    try:
        _check_unchanged(order["files"])
    except ConfigurationError:
        if not was_trained:  # Nobody knows which version it read.
            files.folder.rename(_unused_name(files.folder))
        raise
    if not (files.folder / VERSIONS).exists():
        write_whole(files.folder / VERSIONS, json.dumps(library_versions()))


def _check_unchanged(files: dict[str, str]) -> None:
    for path, sha256 in files.items():
        if sha256 not in fingerprint_files(path, "path").values():
            raise ConfigurationError(f"{path} has changed since the study started.")


def _unused_name(folder: Path) -> Path:
    taken = len(list(folder.parent.glob(f"{folder.name}.set_aside*")))
    return folder.with_name(f"{folder.name}.set_aside{taken + 1}")
