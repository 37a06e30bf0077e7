"""The content of results.json. It holds no example's text, so it can be published."""

import platform
from collections import Counter, defaultdict
from collections.abc import Iterator
from importlib.metadata import version
from itertools import product
from typing import Optional

from allennlp.common import JsonDict

from allennlp_coverage import __version__
from allennlp_coverage.archives.calibrating import FITTED_ROWS
from allennlp_coverage.common import notices
from allennlp_coverage.scoring.metrics import majority_accuracy
from allennlp_coverage.study.folder import (
    FORMAT_VERSION,
    StudyFolder,
    is_first_format,
    read_answers,
)
from allennlp_coverage.study.plan import Cell, Run, Study, Variant
from allennlp_coverage.study.scores import LEVEL, Selection, SetScores
from allennlp_coverage.study.sets import CALIBRATED, QA, ExampleSet
from allennlp_coverage.training.recovery import WARNINGS, read_json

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
    """Scores are fractions. Whatever cannot be had for a set or a metric is left out."""

    def __init__(self, study: Study, folder: StudyFolder) -> None:
        self.study, self.folder = study, folder
        self._selection = Selection(study, folder)
        self._winners = {each.name: self._selection.winner(each) for each in study.variants}
        # The metrics that get intervals.
        self._compared = list(dict.fromkeys([*study.task.default_metrics, *study.metrics]))
        self.scores = {name: self._read(cell) for name, cell in self._winners.items()}
        for variant, each in product(study.variants, study.sets):
            if each.name in variant.given:
                answers = [variant.given[each.name]]
                self.scores[variant.name][each.name] = SetScores(answers, each, self._compared)

    def as_json(self, failures: list[JsonDict]) -> JsonDict:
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
            "warnings": [*self._warnings(), *self._gaps()],
            "sets": [self._set(each) for each in study.sets],
            "variants": [self._variant(each, curves[each.name]) for each in study.variants],
            "references": study.references,
        }

    def _finished(self, cell: Optional[Cell]) -> list[Run]:
        """The runs that have answered every set, so that all columns share their seeds."""
        return [
            run
            for run in (self.study.runs(cell) if cell else [])
            if all(self.folder.predictions(run, each).exists() for each in self.study.sets)
        ]

    def _read(self, cell: Optional[Cell]) -> Scores:
        runs, scores = self._finished(cell), {}
        for each in self.study.sets if runs else ():
            answers = (read_answers(self.folder.predictions(run, each), each) for run in runs)
            scores[each.name] = SetScores(answers, each, self._compared)
        return scores

    def _scored(
        self, variant: Variant, cell: Optional[Cell], scores: dict[str, Scores]
    ) -> JsonDict:
        own, other = scores[variant.name], scores.get(variant.baseline or "", {})
        return {
            "seeds": [run.seed for run in self._finished(cell) if run.seed is not None],
            "scores": {name: each.summaries() for name, each in own.items()},
            "differences": {name: own[name].gains(other[name]) for name in own if name in other},
        }

    def _curves(self) -> dict[str, list[JsonDict]]:
        """By variant. Each point is compared with the baseline's of the same size."""
        curves = defaultdict(list)
        for size in self.study.train_sizes:
            cells = {name: cell.smaller.get(size) for name, cell in self._winners.items() if cell}
            scores = {name: self._read(cell) for name, cell in cells.items()}
            for variant in self.study.variants:
                if cell := cells.get(variant.name):
                    runs = [self._run(run) for run in self.study.runs(cell)]
                    point = {"train_size": size, **self._scored(variant, cell, scores)}
                    curves[variant.name].append(point | {"runs": runs})
        return curves

    def _set(self, each: ExampleSet) -> JsonDict:
        dev = self.study.dev
        described: JsonDict = {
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
        if each.task is not QA:
            described["majority_accuracy"] = majority_accuracy(Counter(each.golds))
            described["overlap_counts"] = {n: len(rows) for n, rows in each.by_overlap.items()}
        return described

    def _variant(self, variant: Variant, curve: list[JsonDict]) -> JsonDict:
        winner = self._winners[variant.name]
        pairs = self.scores[variant.name] if self.study.task is not QA else {}
        return {
            "name": variant.name,
            "source": variant.source,
            "baseline": variant.baseline,
            "chosen": winner.name if winner else None,
            **self._scored(variant, winner, self.scores),
            "confusion": {name: each.confusion() for name, each in pairs.items()},
            "accuracy_by_overlap": {name: each.by_overlap() for name, each in pairs.items()},
            "learning_curve": curve,
            "cells": [self._cell(cell) for cell in variant.cells],
            "files": variant.files,
        }

    def _cell(self, cell: Cell) -> JsonDict:
        return {
            "name": cell.name,
            "dev_score": self._selection.mean_dev_score(cell),
            "runs": [self._run(run) for run in self.study.runs(cell)],
            "predictor": cell.predictor,
            "files": cell.files,
            "config": cell.config,
        }

    def _run(self, run: Run) -> JsonDict:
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

    def _warnings(self) -> list[str]:
        """Those of this command and of the scored runs. One that only some runs gave names them."""
        found = []
        for variant in self.study.variants:
            if variant.given:
                found.append((variant.name, [*self._of_answers(variant, 0)]))
            for index, run in enumerate(self._finished(self._winners[variant.name])):
                stored = read_json(self.folder.files(run).folder / WARNINGS) or []
                found.append((run.label, [*stored, *self._of_answers(variant, index)]))
        whose = defaultdict(list)
        for label, texts in found:
            for text in texts:
                whose[text].append(label)
        general = {*notices.so_far(), *(text for text in whose if len(whose[text]) == len(found))}
        named = [f"{'; '.join(whose[text])}: {text}" for text in whose if text not in general]
        return [*sorted(general), *named]

    def _of_answers(self, variant: Variant, index: int) -> Iterator[str]:
        for each in self.study.sets:
            if each.task is not QA and each.name in self.scores[variant.name]:
                answers = self.scores[variant.name][each.name].answers[index]
                if each is self.study.dev and len(set(answers)) == 1 < len(set(each.golds)):
                    yield f"The model gives one answer to every row of {each.name}."
                if each.two_way:
                    yield f"In {each.name}, neutral and contradiction count as one class."

    def _gaps(self) -> Iterator[str]:
        """Why a score is missing."""
        study = self.study
        for variant in study.variants:
            name, scores = variant.name, self.scores[variant.name]
            if variant.is_grid and not scores:
                yield f"{name}: no cell has {study.select_by} on {study.dev.name} for every seed."
            lacking = ", ".join(key for key, each in scores.items() if not each.has_probabilities)
            if lacking and study.task is not QA:
                yield f"{name} has no AUC on {lacking}: {self._why_no_auc(variant)}."
        for each in study.sets:
            if CALIBRATED in study.metrics and len(each.examples) < 2 * FITTED_ROWS:
                yield f"{each.name} has under {2 * FITTED_ROWS} rows, so no calibrated accuracy."

    def _why_no_auc(self, variant: Variant) -> str:
        old = "; ".join(
            run.label
            for run in self._finished(self._winners[variant.name])
            if any(is_first_format(self.folder.predictions(run, s), s) for s in self.study.sets)
        )
        if not old:
            return "it gives no probabilities by label"
        return (
            f"an earlier release kept no probabilities, and the archive of {old} is gone or "
            "cannot be used"
        )
