"""The content of results.json. It holds no example's text, so it can be published."""

import platform
from collections import Counter, defaultdict
from collections.abc import Iterator
from importlib.metadata import version
from typing import Optional, cast

import numpy

from allennlp_coverage import __version__
from allennlp_coverage.common import notices
from allennlp_coverage.data.rows.nli_labels import LABELS, NON_ENTAILMENT
from allennlp_coverage.metrics.nli import majority_accuracy
from allennlp_coverage.study.planning.example_sets import ExampleSet
from allennlp_coverage.study.planning.folder import StudyFolder
from allennlp_coverage.study.planning.plan import Cell, Run, Study, Variant
from allennlp_coverage.study.planning.tasks import NLI
from allennlp_coverage.study.scoring.intervals import LEVEL, compare
from allennlp_coverage.study.scoring.predictions import read_answers, read_scores
from allennlp_coverage.study.scoring.results_format import (
    FORMAT_VERSION,
    CellResult,
    DifferenceResult,
    Failure,
    RunResult,
    SetResult,
    StudyResults,
    Summary,
    VariantResult,
)
from allennlp_coverage.study.scoring.selection import Selection
from allennlp_coverage.training.run_folder import WARNINGS, read_json

# In a run's folder: the libraries that trained it.
VERSIONS = "versions.json"

_TRAINING_KEYS = ("best_epoch", "training_duration", "peak_worker_0_memory_MB")

# By metric. Shape of each: (num_seeds, num_examples)
Scores = dict[str, numpy.ndarray]


def library_versions() -> dict[str, str]:
    names = ("allennlp", "allennlp-models", "torch", "numpy", "scipy", "spacy")
    ours = {"allennlp-coverage": __version__, "python": platform.python_version()}
    return ours | {name: version(name) for name in names}


class Results:
    def __init__(self, study: Study, folder: StudyFolder) -> None:
        self.study, self.folder = study, folder
        self._selection = Selection(study, folder)
        self._winners = {each.name: self._selection.winner(each) for each in study.variants}
        # By variant, the runs that have answered every set, so all columns share their seeds.
        self.runs = {name: self._finished(cell) for name, cell in self._winners.items()}
        self.scores = {
            name: {each.name: self._stack(runs, each) for each in study.sets}
            for name, runs in self.runs.items()
            if runs
        }

    def as_json(self, failures: list[Failure]) -> StudyResults:
        study = self.study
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
            "warnings": self._warnings(),
            "sets": [self._set(each) for each in study.sets],
            "variants": [self._variant(each) for each in study.variants],
            "references": study.references,
        }

    def _warnings(self) -> list[str]:
        """Those of this command and of the scored runs. One that only some runs gave names them."""
        runs, dev = [run for own in self.runs.values() for run in own], self.study.dev
        labels: dict[str, list[str]] = defaultdict(list)
        for run in runs:
            own = read_json(self.folder.files(run).folder / WARNINGS) or []
            answers = set(read_answers(self.folder.predictions(run, dev), dev))
            if dev.task is NLI and len(answers) == 1 < len({each.gold for each in dev.examples}):
                own.append(f"The model gives one answer to every row of {dev.name}.")
            for each in self.study.sets if dev.task is NLI and NON_ENTAILMENT in answers else ():
                if {example.gold for example in each.examples} & set(LABELS[1:]):
                    own.append(f"In {each.name}, neutral and contradiction count as one class.")
            for text in own:
                labels[text].append(run.label)
        general = {*notices.so_far(), *(text for text in labels if len(labels[text]) == len(runs))}
        named = (f"{'; '.join(labels[text])}: {text}" for text in labels if text not in general)
        return [*sorted(general), *named]

    def _finished(self, cell: Optional[Cell]) -> list[Run]:
        return [
            run
            for run in (self.study.runs(cell) if cell else [])
            if all(self.folder.predictions(run, each).exists() for each in self.study.sets)
        ]

    def _stack(self, runs: list[Run], example_set: ExampleSet) -> Scores:
        rows = [read_scores(self.folder.predictions(run, example_set), example_set) for run in runs]
        return {metric: numpy.stack([row[metric] for row in rows]) for metric in rows[0]}

    def _set(self, each: ExampleSet) -> SetResult:
        dev = self.study.dev
        described: SetResult = {
            "name": each.name,
            "role": "dev" if each is dev else "test",
            "files": each.files,
            "reader": each.reader,
            "fingerprint": each.key,
            "count": len(each.examples),
            "clusters": int(each.clusters.max()) + 1,
            "shared_with_dev": None if each is dev else each.count_shared(dev),
            "subset_counts": {name: len(rows) for name, rows in each.subsets.items()},
        }
        if each.task is NLI:
            golds = Counter(example.gold for example in each.examples)
            described["majority_accuracy"] = majority_accuracy(golds)
        return described

    def _variant(self, variant: Variant) -> VariantResult:
        winner = self._winners[variant.name]
        own, other = self.scores.get(variant.name), self.scores.get(variant.baseline or "")
        scores, differences = {}, {}
        for each in self.study.sets:
            if own:
                scores[each.name] = dict(self._summaries(own[each.name], each))
            if own and other:
                differences[each.name] = {
                    metric: cast(
                        DifferenceResult,
                        compare(
                            own[each.name][metric], other[each.name][metric], each.clusters
                        )._asdict(),
                    )
                    for metric in self.study.metrics
                }
        return {
            "name": variant.name,
            "baseline": variant.baseline,
            "chosen": winner.name if winner else None,
            "seeds": [run.seed for run in self.runs[variant.name]],
            "scores": scores,
            "differences": differences,
            "cells": [self._cell(cell) for cell in variant.cells],
        }

    def _summaries(self, scores: Scores, example_set: ExampleSet) -> Iterator[tuple[str, Summary]]:
        for metric in self.study.metrics:
            yield metric, _summary(scores[metric])
        for name, rows in example_set.subsets.items():
            yield name, _summary(scores["accuracy"][:, rows])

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


def _summary(scores: numpy.ndarray) -> Summary:
    by_seed = scores.mean(axis=1)
    return {
        "mean": float(by_seed.mean()),
        "deviation": float(by_seed.std(ddof=1)) if len(by_seed) > 1 else None,
        "by_seed": by_seed.tolist(),
    }
