"""The content of results.json. It holds no example's text, so it can be published."""

import platform
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import Optional, cast

from allennlp_coverage import __version__
from allennlp_coverage.archives.calibrating import FITTED_ROWS
from allennlp_coverage.common import notices
from allennlp_coverage.models.metrics import majority_accuracy
from allennlp_coverage.study.folder import StudyFolder
from allennlp_coverage.study.plan import Cell, Run, Study, Variant
from allennlp_coverage.study.predictions import is_first_format, read_answers
from allennlp_coverage.study.results_format import (
    FORMAT_VERSION,
    CellResult,
    CurvePoint,
    DifferenceResult,
    Failure,
    RunResult,
    Scored,
    SetResult,
    StudyResults,
    VariantResult,
)
from allennlp_coverage.study.scores import LEVEL, Selection, SetScores, compare
from allennlp_coverage.study.sets import CALIBRATED, NLI, ExampleSet
from allennlp_coverage.training.recovery import WARNINGS, read_json


def study_warnings(
    study: Study,
    folder: StudyFolder,
    runs: Mapping[str, Sequence[Run]],
    scores: Mapping[str, Mapping[str, SetScores]],
) -> list[str]:
    """Those of this command and of the scored runs. One that only some runs gave names them."""
    whose: dict[str, list[str]] = defaultdict(list)
    count = 0
    for variant in study.variants:
        own = runs[variant.name]
        for index, label in enumerate(
            [run.label for run in own] or [variant.name] * bool(variant.given)
        ):
            count += 1
            stored = read_json(folder.files(own[index]).folder / WARNINGS) if own else None
            for text in (*(stored or []), *_of_answers(study, scores[variant.name], index)):
                whose[text].append(label)
    general = {*notices.so_far(), *(text for text in whose if len(whose[text]) == count)}
    named = [f"{'; '.join(whose[text])}: {text}" for text in whose if text not in general]
    for variant in study.variants:
        named += _of_gaps(study, folder, variant, runs[variant.name], scores[variant.name])
    if CALIBRATED in study.metrics:
        for each in study.sets:
            if len(each.examples) < (fewest := 2 * FITTED_ROWS):
                named.append(f"{each.name} has under {fewest} rows, so no calibrated accuracy.")
    return [*sorted(general), *named]


def _of_answers(study: Study, scores: Mapping[str, SetScores], index: int) -> Iterator[str]:
    for each in study.sets:
        if each.task is NLI and each.name in scores:
            answers, golds = set(scores[each.name].answers[index]), set(each.golds)
            if each is study.dev and len(answers) == 1 < len(golds):
                yield f"The model gives one answer to every row of {each.name}."
            if each.two_way:
                yield f"In {each.name}, neutral and contradiction count as one class."


def _of_gaps(
    study: Study,
    folder: StudyFolder,
    variant: Variant,
    runs: Sequence[Run],
    scores: Mapping[str, SetScores],
) -> Iterator[str]:
    if variant.is_grid and not runs:
        yield f"{variant.name}: no cell has {study.select_by} on {study.dev.name} for every seed."
    if study.task is not NLI or all(each.has_probabilities for each in scores.values()):
        return
    old = [
        run.label
        for run in runs
        if any(is_first_format(folder.predictions(run, each), each) for each in study.sets)
    ]
    cause = (
        f"an earlier release kept no probabilities, and the archive of {'; '.join(old)} is gone or "
        "cannot be used"
        if old
        else "it gives no probabilities by label"
    )
    lacking = ", ".join(name for name, each in scores.items() if not each.has_probabilities)
    yield f"{variant.name} has no AUC on {lacking}: {cause}."


# In a run's folder: the libraries that trained it.
VERSIONS = "versions.json"

_TRAINING_KEYS = ("best_epoch", "training_duration", "peak_worker_0_memory_MB")

# By set.
Scores = dict[str, SetScores]


def library_versions() -> dict[str, str]:
    names = ("allennlp", "allennlp-models", "torch", "numpy", "scipy", "spacy")
    ours = {"allennlp-coverage": __version__, "python": platform.python_version()}
    return ours | {name: version(name) for name in names}


class Results:
    def __init__(self, study: Study, folder: StudyFolder) -> None:
        self.study, self.folder = study, folder
        self._selection = Selection(study, folder)
        self._winners = {each.name: self._selection.winner(each) for each in study.variants}
        # The metrics that get intervals.
        self._compared = list(dict.fromkeys([*study.task.default_metrics, *study.metrics]))
        # By variant, the runs that have answered every set, so all columns share their seeds.
        self.runs = {name: self._finished(cell) for name, cell in self._winners.items()}
        self.scores = {each.name: self._scores(each) for each in study.variants}

    def as_json(self, failures: list[Failure]) -> StudyResults:
        study, curves = self.study, self._curves()
        return {
            "format_version": FORMAT_VERSION,
            "title": study.title,
            "description": study.description,
            "task": study.task.name,
            "seeds": study.seeds,
            "metrics": study.metrics,
            "select_by": study.select_by,
            "interval_level": LEVEL,
            "versions": library_versions(),
            "failures": failures,
            "warnings": study_warnings(study, self.folder, self.runs, self.scores),
            "sets": [self._set(each) for each in study.sets],
            "variants": [self._variant(each, curves[each.name]) for each in study.variants],
            "references": study.references,
        }

    def _finished(self, cell: Optional[Cell]) -> list[Run]:
        return [
            run
            for run in (self.study.runs(cell) if cell else [])
            if all(self.folder.predictions(run, each).exists() for each in self.study.sets)
        ]

    def _scores(self, variant: Variant) -> Scores:
        given = (each for each in self.study.sets if each.name in variant.given)
        return self._read(self.runs[variant.name]) | {
            each.name: SetScores([variant.given[each.name]], each, self._compared) for each in given
        }

    def _read(self, runs: list[Run]) -> Scores:
        return {
            each.name: SetScores(
                (read_answers(self.folder.predictions(run, each), each) for run in runs),
                each,
                self._compared,
            )
            for each in (self.study.sets if runs else ())
        }

    def _scored(self, runs: list[Run], own: Scores, other: Scores) -> Scored:
        differences = {
            each.name: {
                metric: cast(
                    DifferenceResult, compare(rows, theirs[metric], each.clusters)._asdict()
                )
                for metric, rows in own[each.name].by_row.items()
                if metric in self._compared and metric in (theirs := other[each.name].by_row)
            }
            for each in self.study.sets
            if each.name in own and each.name in other
        }
        return {
            "seeds": [run.seed for run in runs if run.seed is not None],
            "scores": {name: dict(scores.summaries()) for name, scores in own.items()},
            "differences": differences,
        }

    def _curves(self) -> dict[str, list[CurvePoint]]:
        """By variant. Each point is compared with the baseline's of the same size."""
        curves: dict[str, list[CurvePoint]] = {name: [] for name in self._winners}
        for size in self.study.train_sizes:
            cells = {
                n: cell.smaller[size] for n, cell in self._winners.items() if cell and cell.smaller
            }
            runs = {name: self._finished(cell) for name, cell in cells.items()}
            scores = {name: self._read(own) for name, own in runs.items()}
            for variant in self.study.variants:
                if (name := variant.name) in cells:
                    scored = self._scored(
                        runs[name], scores[name], scores.get(variant.baseline or "", {})
                    )
                    described = list(map(self._run, self.study.runs(cells[name])))
                    curves[name].append({"train_size": size, **scored, "runs": described})
        return curves

    def _set(self, each: ExampleSet) -> SetResult:
        dev = self.study.dev
        described: SetResult = {
            "name": each.name,
            "role": "dev" if each is dev else "test",
            "files": each.files,
            "reader": each.reader,
            "fingerprint": each.key,
            "count": len(each.examples),
            "left_out": each.left_out,
            "training_rows": each.num_seen,
            "two_way": each.two_way,
            "clusters": int(each.clusters.max()) + 1,
            "shared_with_dev": None if each is dev else each.count_shared(dev),
            "subset_counts": {name: len(rows) for name, rows in each.subsets.items()},
        }
        if each.task is NLI:
            described["majority_accuracy"] = majority_accuracy(Counter(each.golds))
            described["overlap_counts"] = {
                name: len(rows) for name, rows in each.by_overlap.items()
            }
        return described

    def _variant(self, variant: Variant, curve: list[CurvePoint]) -> VariantResult:
        name, winner = variant.name, self._winners[variant.name]
        own, other = self.scores[name], self.scores.get(variant.baseline or "", {})
        pairs = {
            each: own[each.name]
            for each in self.study.sets
            if each.name in own and each.task is NLI
        }
        return {
            "name": name,
            "source": variant.source,
            "baseline": variant.baseline,
            "chosen": winner.name if winner else None,
            **self._scored(self.runs[name], own, other),
            "confusion": {each.name: scores.confusion() for each, scores in pairs.items()},
            "accuracy_by_overlap": {
                each.name: scores.accuracies(each.by_overlap) for each, scores in pairs.items()
            },
            "learning_curve": curve,
            "cells": [self._cell(cell) for cell in variant.cells],
            "files": variant.files,
        }

    def _cell(self, cell: Cell) -> CellResult:
        return {
            "name": cell.name,
            "dev_score": self._selection.mean_dev_score(cell),
            "runs": [self._run(run) for run in self.study.runs(cell)],
            "predictor": cell.predictor,
            "files": cell.files,
            "config": cell.config,
        }

    def _run(self, run: Run) -> RunResult:
        folder, score = self.folder.files(run).folder, self._selection.dev_score(run)
        metrics = {} if score is None else read_json(folder / "metrics.json") or {}
        paths = {each.name: self.folder.predictions(run, each) for each in self.study.sets}
        return {
            "seed": run.seed,
            "folder": str(folder.relative_to(self.folder.root)),
            "dev_score": score,
            "training": {key: metrics[key] for key in _TRAINING_KEYS if key in metrics},
            "versions": read_json(folder / VERSIONS) or {},
            "predictions": {
                name: str(path.relative_to(folder)) for name, path in paths.items() if path.exists()
            },
        }
