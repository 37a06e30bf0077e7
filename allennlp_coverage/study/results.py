"""The content of results.json. It holds no example's text, so it can be published."""

import platform
from collections import Counter, defaultdict
from collections.abc import Iterator
from importlib.metadata import version
from typing import NamedTuple, Optional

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

# A variant's scores, by the set's name.
Scores = dict[str, SetScores]


class Compared(NamedTuple):
    """A variant's scores on one set, beside its baseline's."""

    scores: SetScores
    baseline: SetScores


def library_versions() -> dict[str, str]:
    """The versions of Python, of this package and of the libraries that results depend on."""
    names = ("allennlp", "allennlp-models", "torch", "numpy", "scipy", "spacy")
    ours = {"allennlp-coverage": __version__, "python": platform.python_version()}
    return ours | {name: version(name) for name in names}


class Results:
    """
    Scores a study's predictions, and describes the study for results.json.

    Scores are fractions. Whatever cannot be had for a set or a metric is left out.
    """

    def __init__(self, study: Study, folder: StudyFolder) -> None:
        self.study, self.folder = study, folder
        self._selection = Selection(study, folder)
        # The metrics that get intervals.
        self._compared = list(dict.fromkeys([*study.task.default_metrics, *study.metrics]))
        # By the set's name.
        self._slices = {example_set.name: slices_of(example_set) for example_set in study.sets}
        # Both are by the variant's name.
        self._winners: dict[str, Optional[Cell]] = {}
        self.scores: dict[str, Scores] = {}
        for variant in study.variants:
            winner = self._selection.winner(variant)
            self._winners[variant.name] = winner
            self.scores[variant.name] = self._score_cell(winner) | self._score_given(variant)

    def as_json(self, failures: list[JsonDict]) -> JsonDict:
        """The content of results.json. `failures` describe the jobs that failed."""
        study = self.study
        curves = self._curves()
        slice_scores = self._slice_scores()
        variants = []
        for variant in study.variants:
            described = self._variant(variant)
            described["learning_curve"] = curves[variant.name]
            described["slices"] = slice_scores.get(variant.name, {})
            variants.append(described)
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
            "warnings": [*self._warnings(), *self._why_scores_are_missing()],
            "sets": [self._set(example_set) for example_set in study.sets],
            "variants": variants,
            "references": study.references,
        }

    def compared(self, variant: Variant) -> dict[str, Compared]:
        """A variant's scores beside its baseline's, by the name of each set that both have."""
        return _beside_baseline(variant, self.scores)

    def _finished(self, cell: Optional[Cell]) -> list[Run]:
        """The runs that have answered every set, so that all columns share their seeds."""
        if cell is None:
            return []
        return [
            run
            for run in self.study.runs(cell)
            if all(self.folder.predictions(run, each).exists() for each in self.study.sets)
        ]

    def _score_cell(self, cell: Optional[Cell]) -> Scores:
        """Scores the predictions of a cell's finished runs."""
        runs = self._finished(cell)
        if not runs:
            return {}
        scores = {}
        for example_set in self.study.sets:
            paths = [self.folder.predictions(run, example_set) for run in runs]
            answers = (read_answers(path, example_set) for path in paths)
            scores[example_set.name] = SetScores(answers, example_set, self._compared)
        return scores

    def _score_given(self, variant: Variant) -> Scores:
        """Scores the answers of a variant that has `predictions`."""
        scores = {}
        for example_set in self.study.sets:
            if example_set.name in variant.given:
                answers = [variant.given[example_set.name]]
                scores[example_set.name] = SetScores(answers, example_set, self._compared)
        return scores

    def _figures(
        self, variant: Variant, cell: Optional[Cell], by_variant: dict[str, Scores]
    ) -> JsonDict:
        """The seeds, scores and differences of a variant, or of a point of its learning curve."""
        scores = by_variant[variant.name]
        compared = _beside_baseline(variant, by_variant)
        return {
            "seeds": [run.seed for run in self._finished(cell) if run.seed is not None],
            "scores": {name: on_set.summaries() for name, on_set in scores.items()},
            "differences": {
                name: pair.scores.gains(pair.baseline) for name, pair in compared.items()
            },
        }

    def _curves(self) -> dict[str, list[JsonDict]]:
        """Each variant's learning curve. A point is compared with the baseline's of its size."""
        curves = defaultdict(list)
        for size in self.study.train_sizes:
            cells = {name: cell.smaller.get(size) for name, cell in self._winners.items() if cell}
            scores = {name: self._score_cell(cell) for name, cell in cells.items()}
            for variant in self.study.variants:
                if cell := cells.get(variant.name):
                    figures = self._figures(variant, cell, scores)
                    runs = [self._run(run) for run in self.study.runs(cell)]
                    curves[variant.name].append({"train_size": size, **figures, "runs": runs})
        return curves

    def _slice_scores(self) -> JsonDict:
        """The slices' scores and differences: by variant, set, kind of slice, and slice."""
        by_variant: JsonDict = defaultdict(dict)
        for set_name, slices in self._slices.items():
            for kind, parts in slices.items():
                for part, rows in parts.items():
                    for variant, figures in self._score_slice(set_name, kind, rows).items():
                        on_set = by_variant[variant].setdefault(set_name, {})
                        on_set.setdefault(kind, {})[part] = figures
        return by_variant

    def _score_slice(self, set_name: str, kind: str, rows: list[int]) -> JsonDict:
        """Each variant's scores and differences on one slice."""
        metrics = [metric for metric in self._compared if metric != CALIBRATED]
        if kind in BY_LABEL and "accuracy" in metrics:  # The others need rows of several labels.
            metrics = ["accuracy"]
        on_slice = {
            name: scores[set_name].of_part(rows, metrics)
            for name, scores in self.scores.items()
            if set_name in scores
        }
        figures = {}
        for variant in self.study.variants:
            if scores := on_slice.get(variant.name):
                baseline = on_slice.get(variant.baseline) if variant.baseline else None
                figures[variant.name] = {
                    "scores": scores.summaries(metrics),
                    "differences": scores.gains(baseline) if baseline else {},
                }
        return figures

    def _set(self, example_set: ExampleSet) -> JsonDict:
        is_dev = example_set is self.study.dev
        described: JsonDict = {
            "name": example_set.name,
            "role": "dev" if is_dev else "test",
            "files": example_set.files,
            "reader": example_set.reader,
            "fingerprint": example_set.key,
            "count": len(example_set.examples),
            "left_out": example_set.left_out,
            "training_rows": example_set.num_seen,
            "two_way": example_set.two_way,
            "clusters": int(example_set.clusters.max()) + 1,
            "shared_with_dev": None if is_dev else example_set.count_shared(self.study.dev),
            "subset_counts": {name: len(rows) for name, rows in example_set.subsets.items()},
            "slices": {
                kind: {name: example_set.count_units(rows) for name, rows in parts.items()}
                for kind, parts in self._slices[example_set.name].items()
            },
        }
        if example_set.lists:
            described |= example_set.lists.counts
            # If all rows tie, each score is its mean over all orders.
            tied = example_set.lists.scores(numpy.zeros(len(example_set.examples)))
            described["random_order"] = {name: float(tied[name].mean()) for name in tied}
        if example_set.task is not QA:
            described["majority_accuracy"] = majority_accuracy(Counter(example_set.golds))
        return described

    def _variant(self, variant: Variant) -> JsonDict:
        winner = self._winners[variant.name]
        confusion = {}
        if self.study.task is not QA:
            scores = self.scores[variant.name]
            confusion = {name: on_set.confusion() for name, on_set in scores.items()}
        changes = {}
        for name, pair in self.compared(variant).items():
            by_kind = changed(pair.scores, pair.baseline)
            changes[name] = {kind: len(units) for kind, units in by_kind.items()}
        return {
            "name": variant.name,
            "source": variant.source,
            "baseline": variant.baseline,
            "chosen": winner.name if winner else None,
            **self._figures(variant, winner, self.scores),
            "confusion": confusion,
            "changes": changes,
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
        folder = self.folder.files(run).folder
        score = self._selection.dev_score(run)
        metrics: JsonDict = {}
        if score is not None:
            metrics = read_json(folder / "metrics.json") or {}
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
        """The warnings of this command and its runs. If only some runs gave one, it names them."""
        by_run = list(self._warnings_by_run())
        labels_by_text = defaultdict(list)
        for label, texts in by_run:
            for text in texts:
                labels_by_text[text].append(label)
        general = set(notices.so_far())
        general |= {text for text, labels in labels_by_text.items() if len(labels) == len(by_run)}
        particular = [
            f"{'; '.join(labels)}: {text}"
            for text, labels in labels_by_text.items()
            if text not in general
        ]
        return sorted(general) + particular

    def _warnings_by_run(self) -> Iterator[tuple[str, list[str]]]:
        """The label and the warnings of each scored run. Given answers count as one run."""
        for variant in self.study.variants:
            if variant.given:
                yield variant.name, list(self._warnings_on_answers(variant, 0))
            for index, run in enumerate(self._finished(self._winners[variant.name])):
                of_training = read_json(self.folder.files(run).folder / WARNINGS) or []
                yield run.label, [*of_training, *self._warnings_on_answers(variant, index)]

    def _warnings_on_answers(self, variant: Variant, run_index: int) -> Iterator[str]:
        for name, scores in self.scores[variant.name].items():
            if scores.collapsed[run_index]:
                yield f"The model gives one answer to every row of {name}."
            if scores.example_set.two_way:
                yield f"In {name}, neutral and contradiction count as one class."

    def _why_scores_are_missing(self) -> Iterator[str]:
        study = self.study
        for variant in study.variants:
            name, scores = variant.name, self.scores[variant.name]
            if variant.is_grid and not scores:
                yield f"{name}: no cell has {study.select_by} on {study.dev.name} for every seed."
            without_probabilities = ", ".join(
                set_name
                for set_name, on_set in scores.items()
                if any(answers.probabilities is None for answers in on_set.runs)
            )
            if without_probabilities and study.task is not QA:
                metric = "MAP" if study.task is RANKING else "AUC"
                cause = self._why_no_probabilities(variant)
                yield f"{name} has no {metric} on {without_probabilities}: {cause}."
        for each in study.sets:
            if CALIBRATED in study.metrics and len(each.examples) < 2 * FITTED_ROWS:
                yield f"{each.name} has under {2 * FITTED_ROWS} rows, so no calibrated accuracy."

    def _why_no_probabilities(self, variant: Variant) -> str:
        runs = self._finished(self._winners[variant.name])
        old_runs = "; ".join(run.label for run in runs if self._has_first_format(run))
        if not old_runs:
            return "it gives no probabilities by label"
        return (
            f"an earlier release kept no probabilities, and the archive of {old_runs} is gone or "
            "cannot be used"
        )

    def _has_first_format(self, run: Run) -> bool:
        return any(
            is_first_format(self.folder.predictions(run, example_set), example_set)
            for example_set in self.study.sets
        )


def _beside_baseline(variant: Variant, by_variant: dict[str, Scores]) -> dict[str, Compared]:
    if variant.baseline is None:
        return {}
    scores = by_variant[variant.name]
    baseline = by_variant.get(variant.baseline, {})
    return {name: Compared(scores[name], baseline[name]) for name in scores if name in baseline}
