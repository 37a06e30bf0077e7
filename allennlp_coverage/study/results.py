"""The content of results.json. It holds no example's text, so it can be published."""

import platform
from collections import Counter, defaultdict
from collections.abc import Iterator
from importlib.metadata import version
from itertools import product
from typing import Optional

import numpy
from allennlp.common import JsonDict

from allennlp_coverage.calibration.expectation import FITTED_ROWS
from allennlp_coverage.common import notices
from allennlp_coverage.common.version import __version__
from allennlp_coverage.scoring.intervals import LEVEL
from allennlp_coverage.scoring.metrics import majority_accuracy
from allennlp_coverage.study.changes import changed
from allennlp_coverage.study.folder import (
    FORMAT_VERSION,
    StudyFolder,
    is_first_format,
    read_answers,
)
from allennlp_coverage.study.plan import Cell, Run, Study, Variant
from allennlp_coverage.study.scores import Selection, SetScores
from allennlp_coverage.study.sets import CALIBRATED, QA, RANKING, ExampleSet
from allennlp_coverage.study.slices import BY_LABEL, slices_of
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
        self._slices = {each.name: slices_of(each) for each in study.sets}
        self.scores = {name: self._read(cell) for name, cell in self._winners.items()}
        for variant, each in product(study.variants, study.sets):
            if each.name in variant.given:
                answers = [variant.given[each.name]]
                self.scores[variant.name][each.name] = SetScores(answers, each, self._compared)

    def as_json(self, failures: list[JsonDict]) -> JsonDict:
        study, curves, sliced = self.study, self._curves(), self._sliced()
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
            "variants": [
                self._variant(each)
                | {"learning_curve": curves[each.name], "slices": sliced.get(each.name, {})}
                for each in study.variants
            ],
            "references": study.references,
        }

    def compared(self) -> Iterator[tuple[Variant, SetScores, SetScores]]:
        """Each variant on each set, with its own scores and its baseline's."""
        for variant in self.study.variants:
            own, other = self.scores[variant.name], self.scores.get(variant.baseline or "", {})
            yield from ((variant, own[name], other[name]) for name in own if name in other)

    def _sliced(self) -> JsonDict:
        """By variant, set, way to slice and slice: scores and differences."""
        found: JsonDict = {}
        baselines = {each.name: each.baseline for each in self.study.variants}
        for name, kind, part, rows in (
            (name, kind, *each)
            for name, kinds in self._slices.items()
            for kind, own in kinds.items()
            for each in own.items()
        ):
            metrics = [each for each in self._compared if each != CALIBRATED]
            if kind in BY_LABEL and "accuracy" in metrics:  # The others compare labels.
                metrics = ["accuracy"]
            whole = {variant: own[name] for variant, own in self.scores.items() if name in own}
            scores = {variant: own.of_part(rows, metrics) for variant, own in whole.items()}
            for variant, own in scores.items():
                other = scores.get(baselines[variant] or "")
                found.setdefault(variant, {}).setdefault(name, {}).setdefault(kind, {})[part] = {
                    "scores": own.summaries(metrics),
                    "differences": own.gains(other) if other else {},
                }
        return found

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
            "slices": {
                kind: {name: each.count(rows) for name, rows in own.items()}
                for kind, own in self._slices[each.name].items()
            },
        }
        if each.lists:
            tied = each.lists.scores(numpy.zeros(len(each.examples)))
            described |= each.lists.counts
            described["random_order"] = {name: float(tied[name].mean()) for name in tied}
        if each.task is not QA:
            described["majority_accuracy"] = majority_accuracy(Counter(each.golds))
        return described

    def _variant(self, variant: Variant) -> JsonDict:
        winner = self._winners[variant.name]
        pairs = self.scores[variant.name] if self.study.task is not QA else {}
        return {
            "name": variant.name,
            "source": variant.source,
            "baseline": variant.baseline,
            "chosen": winner.name if winner else None,
            **self._scored(variant, winner, self.scores),
            "confusion": {name: each.confusion() for name, each in pairs.items()},
            "changes": {
                own.example_set.name: {
                    kind: len(rows) for kind, rows in changed(own, other).items()
                }
                for each, own, other in self.compared()
                if each is variant
            },
            "cells": [self._cell(cell) for cell in variant.cells],
            "files": variant.files,
        }

    def _cell(self, cell: Cell) -> JsonDict:
        return {
            "name": cell.name,
            "dev_score": self._selection.mean_dev_score(cell),
            "collapsed": not self._selection.collapsed.isdisjoint(self.study.runs(cell)),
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
            "collapsed": run in self._selection.collapsed,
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
            if scores := self.scores[variant.name].get(each.name):
                if scores.collapsed[index]:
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
            lacking = ", ".join(
                key for key in scores if any(run.probabilities is None for run in scores[key].runs)
            )
            if lacking and study.task is not QA:
                what = "MAP" if study.task is RANKING else "AUC"
                yield f"{name} has no {what} on {lacking}: {self._why_no_auc(variant)}."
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
