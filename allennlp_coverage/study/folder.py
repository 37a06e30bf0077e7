"""A study's folder: where things are, who may write there, what has changed, and predictions."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Optional

import numpy
from allennlp.common import JsonDict, Params
from filelock import FileLock, Timeout

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.files import whole_file, write_whole
from allennlp_coverage.configs import differing_keys
from allennlp_coverage.fingerprints import key_of
from allennlp_coverage.scoring.pairs import Answers
from allennlp_coverage.study.plan import Run, Study
from allennlp_coverage.study.sets import QA, ExampleSet

# The format of the folder and of its results.json. Format 1 kept no probabilities. Its files have
# the same names as today's, and gain their probabilities where they can.
FORMAT_VERSION = 2

_MANIFEST = "study.json"
_LOCK = ".lock"
# How many changed keys a message names.
_MOST_NAMED = 5


class RunFiles(NamedTuple):
    """Where one run's files are, in the study's folder `root`."""

    root: Path
    name: str

    @property
    def folder(self) -> Path:
        """An ordinary `allennlp train` folder, with `predictions/` added."""
        return self.root / "runs" / self.name

    def of_job(self, suffix: str) -> Path:
        """A file of the run's job. It is outside the run's folder, which a fresh start empties."""
        return self.root / "jobs" / f"{self.name}.{suffix}"

    def predictions(self, example_set: ExampleSet, predictor: Optional[str]) -> Path:
        """The file of the run's answers to an `example_set`, as this `predictor` gives them."""
        return self.folder / "predictions" / f"{key_of([example_set.key, predictor])}.jsonl"

    @property
    def seems_trained(self) -> bool:
        """Whether the files of a finished training exist. The archive may still be damaged."""
        return all((self.folder / name).exists() for name in ("metrics.json", "model.tar.gz"))


class StudyFolder:
    """
    The folder that holds a study's runs and reports.

    Runs and predictions are named by fingerprints of all that they depend on, so none is stale.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self._earlier = self._read_manifest()
        # By key, each run's name, which ends in that key. A run keeps the name it started under.
        self._names: dict[str, str] = {}
        folders = [path.name for path in root.glob("runs/*")]
        jobs = [path.stem for path in root.glob("jobs/*.json")]
        for name in folders + jobs:
            _, _, key = name.rpartition("-")
            self._names[key] = name

    def files(self, run: Run) -> RunFiles:
        """The paths of a `run`. A new run is named after its variant, its seed and its key."""
        if run.key not in self._names:
            slug = re.sub(r"[^a-z0-9]+", "-", run.cell.label.lower())[:60].strip("-") or "run"
            kind = "archive" if run.seed is None else f"seed{run.seed}"
            self._names[run.key] = f"{slug}-{kind}-{run.key}"
        return RunFiles(self.root, self._names[run.key])

    def predictions(self, run: Run, example_set: ExampleSet) -> Path:
        """The file of the answers that a `run` gives to an `example_set`."""
        return self.files(run).predictions(example_set, run.cell.predictor)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other studies out. The system frees the lock however its holder dies."""
        self.root.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.root / _LOCK).acquire(timeout=0)
        except Timeout:
            raise InputError(f"Another study is writing to {self.root}.") from None
        with held:
            yield

    def refuse_if_busy(self) -> None:
        """Refuses a folder that another study has locked, before a long check is wasted."""
        if (self.root / _LOCK).exists():
            with self.locked():
                pass

    def mark_changed_code(self, study: Study) -> None:
        """
        Gives new runs to each cell whose code is not as this folder first saw it. Code that the
        folder has no record of changes no key, so an earlier release's folder keeps its runs.
        """
        first_code = self._earlier.get("first_code", {})
        for cell in study.cells:
            for name, digest in cell.code.items():
                if first_code.get(name, digest) != digest:
                    cell.rules.append(f"the code of {name}, {digest}")

    def begin(self, study: Study) -> None:
        """Records the study's inputs and code in the manifest, and makes the subfolders."""
        code = {name: digest for cell in study.cells for name, digest in cell.code.items()}
        first_code = code | self._earlier.get("first_code", {})
        manifest = {"format_version": FORMAT_VERSION, **_inputs(study), "first_code": first_code}
        write_whole(self.root / _MANIFEST, json.dumps(manifest, indent=1) + "\n")
        for name in ("runs", "jobs"):
            (self.root / name).mkdir(exist_ok=True)

    def changes(self, study: Study) -> Iterator[str]:
        """A sentence for each config and set that has changed since the last start."""
        now = _inputs(study)
        for label, inputs in now["cells"].items():
            before = self._earlier.get("cells", {}).get(label, inputs)
            if keys := differing_keys(inputs, before):
                listed = ", ".join(keys[:_MOST_NAMED])
                if len(keys) > _MOST_NAMED:
                    listed += ", ..."
                yield f"{label} has changed ({listed}). Its earlier runs are kept but not used."
        for name, key in now["sets"].items():
            if self._earlier.get("sets", {}).get(name, key) != key:
                yield f"{name} has changed. Its earlier predictions are kept but not used."

    def _read_manifest(self) -> JsonDict:
        path = self.root / _MANIFEST
        if self.root.exists() and not self.root.is_dir():
            raise InputError(f"{self.root} is not a folder.")
        if not path.exists():
            if any(not each.name.startswith(".") for each in self.root.glob("*")):
                raise InputError(f"{self.root} is not empty, and is no study's folder.")
            return {}
        try:
            manifest = json.loads(path.read_bytes())
            version = manifest["format_version"]
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{path} was not written by a study.") from None
        if version not in range(1, FORMAT_VERSION + 1):
            raise InputError(
                f"{self.root} has format {version}, and this release reads 1 to "
                f"{FORMAT_VERSION}. Upgrade allennlp-coverage."
            )
        return manifest


def _inputs(study: Study) -> JsonDict:
    """What the manifest records, so that the next start can say what has changed."""
    cells = {}
    for cell in study.cells:
        flat_config = Params(cell.config).duplicate().as_flat_dict()
        cells[cell.label] = flat_config | cell.files | dict.fromkeys(cell.rules)
    sets = {example_set.name: example_set.key for example_set in study.sets}
    return {"cells": cells, "sets": sets}


def write_predictions(path: Path, example_set: ExampleSet, answers: Answers) -> None:
    """Writes the `answers` to an `example_set` to `path`, as a JSON line for each, in its order."""
    path.parent.mkdir(parents=True, exist_ok=True)
    examples = map(example_set.task.to_example, example_set.rows)
    with whole_file(path) as file:
        for index, (example, answer) in enumerate(zip(examples, answers.given, strict=True)):
            row = {"id": example.id, "prediction": answer, "gold": example.gold}
            if answers.probabilities is not None:
                chances = answers.probabilities[index].tolist()
                row["probabilities"] = dict(zip(answers.labels, chances, strict=True))
            elif example_set.task is not QA:
                row["probabilities"] = None
            file.write(json.dumps(row).encode() + b"\n")


def is_first_format(path: Path, example_set: ExampleSet) -> bool:
    """
    Whether the predictions at `path` have format 1, which lacks the key `probabilities`.

    Today's files have that key even if it is null. Answers to questions never have it.
    """
    with path.open("rb") as file:
        return example_set.task is not QA and b', "probabilities": ' not in file.readline()


def read_answers(path: Path, example_set: ExampleSet) -> Answers:
    """Reads the answers to an `example_set` that `write_predictions` has written to `path`."""
    count = len(example_set.rows)
    given: list[str] = []
    labels: list[str] = []
    probabilities = None
    try:
        with path.open("rb") as file:
            for index, row in enumerate(map(json.loads, file)):
                given.append(sys.intern(row["prediction"]))
                if index == 0 and row.get("probabilities"):
                    labels = list(row["probabilities"])
                    probabilities = numpy.empty((count, len(labels)))
                if probabilities is not None:
                    probabilities[index] = [row["probabilities"][label] for label in labels]
    except (ValueError, LookupError, TypeError):
        given = []  # Refused below, as a file that is too short is.
    if len(given) != count:
        raise InputError(f"{path} is damaged. Delete it, and the study makes it again.")
    return Answers(given, labels, probabilities)
