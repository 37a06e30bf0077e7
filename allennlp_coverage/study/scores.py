"""The scores of some runs on one set, the intervals of differences, and the choice in a grid."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from statistics import fmean
from typing import NamedTuple, Optional

import numpy
from allennlp.common import JsonDict
from scipy import stats

from allennlp_coverage.archives.calibrating import calibrated_accuracy
from allennlp_coverage.rows.labels import NON_ENTAILMENT, classes_of
from allennlp_coverage.scoring.metrics import NO_ANSWER, score_answer
from allennlp_coverage.scoring.pairs import Answers, ClassScores, as_two_way
from allennlp_coverage.study.folder import StudyFolder, read_answers
from allennlp_coverage.study.plan import Cell, Run, Study, Variant
from allennlp_coverage.study.sets import CALIBRATED, QA, ExampleSet

LEVEL = 0.95


class Difference(NamedTuple):
    difference: float
    # None if all examples are one cluster.
    low: Optional[float]
    high: Optional[float]
    # False if a side has one seed. The interval then leaves out that side's retraining.
    counts_seeds: bool


def compare(scores: numpy.ndarray, baseline: numpy.ndarray, clusters: numpy.ndarray) -> Difference:
    """
    Seeds and clusters of examples are crossed random effects. docs/studies.md has the formula.

    `scores` and `baseline` have the shape (num_seeds, num_examples), each with its own seeds.
    `clusters` numbers each example's cluster from 0.
    """
    difference = float(scores.mean() - baseline.mean())
    counts_seeds = min(len(scores), len(baseline)) > 1
    num_clusters = int(clusters.max()) + 1
    if num_clusters < 2:
        return Difference(difference, None, None, counts_seeds)

    correction = num_clusters / (num_clusters - 1)
    # Shape of each: (num_seeds, num_clusters)
    shares = [_shares(side, clusters) for side in (scores, baseline)]
    of_examples = correction * ((shares[0].mean(axis=0) - shares[1].mean(axis=0)) ** 2).sum()
    of_seeds, freedoms = [], []
    for side, own in zip((scores, baseline), shares, strict=True):
        if len(side) > 1:
            of_seeds.append(side.mean(axis=1).var(ddof=1) / len(side))
            freedoms.append(len(side) - 1)
            # What one seed does on one example is in both variances, and must count once.
            of_examples -= correction * own.var(axis=0, ddof=1).sum() / len(side)

    squared = _quantile(num_clusters - 1) ** 2 * max(of_examples, 0)
    if sum(of_seeds) > 0:
        welch = sum(of_seeds) ** 2 / (numpy.square(of_seeds) / freedoms).sum()
        squared += _quantile(welch) ** 2 * sum(of_seeds)
    half = float(squared**0.5)
    return Difference(difference, difference - half, difference + half, counts_seeds)


def _shares(scores: numpy.ndarray, clusters: numpy.ndarray) -> numpy.ndarray:
    """How far each cluster moves each seed's mean."""
    return numpy.array([numpy.bincount(clusters, row - row.mean()) / len(row) for row in scores])


def _quantile(freedom: float) -> float:
    return float(stats.t.ppf((1 + LEVEL) / 2, freedom))


# In a confusion matrix, for whatever a model writes that is no label.
NO_LABEL = "(no label)"


class SetScores:
    """A metric that any of the runs lacks is left out."""

    def __init__(
        self, runs: Iterable[Answers], example_set: ExampleSet, compared: Collection[str]
    ) -> None:
        self._set, self._compared = example_set, compared
        # Each run's answers.
        self.answers: list[Sequence[str]] = []
        self.has_probabilities = True
        values, rows = [], []
        for whole in runs:
            answers = whole.take(example_set.scored) if example_set.shared else whole
            self.answers.append(answers.given)
            self.has_probabilities &= answers.probabilities is not None
            of_run, by_row = self._score(answers)
            values.append(of_run)
            rows.append(by_row)
        self.by_seed = {
            metric: numpy.array([each[metric] for each in values])
            for metric in values[0]
            if all(metric in each for each in values)
        }
        # Each row's term of the mean. Shape of each: (num_runs, num_examples)
        self.by_row = {
            metric: numpy.stack([each[metric] for each in rows])
            for metric in rows[0]
            if metric in self.by_seed
        }

    def _score(self, answers: Answers) -> tuple[dict[str, float], dict[str, numpy.ndarray]]:
        task, golds = self._set.task, self._set.golds
        may_abstain = task is QA and NO_ANSWER in golds
        score = partial(score_answer, may_abstain=True) if may_abstain else task.score
        scores = list(map(score, answers.given, golds))
        rows = {metric: numpy.array([row[metric] for row in scores]) for metric in scores[0]}
        calibrated = calibrated_accuracy(answers, golds) if CALIBRATED in self._compared else None
        if calibrated is not None:
            rows[CALIBRATED] = calibrated
        values = {metric: float(row.mean()) for metric, row in rows.items()}
        if may_abstain:
            answerable = [gold != NO_ANSWER for gold in golds]
            values |= {f"{n}_answerable": float(rows[n][answerable].mean()) for n in ("em", "f1")}
        if task is not QA:
            classes = ClassScores(answers, golds)
            values |= classes.values
            rows |= {
                each: classes.by_row(each) for each in self._compared if each in classes.values
            }
        return values, rows

    def summaries(self) -> JsonDict:
        whole = {metric: _summary(values) for metric, values in self.by_seed.items()}
        return whole | self._accuracies(self._set.subsets)

    def by_overlap(self) -> JsonDict:
        return self._accuracies(self._set.by_overlap)

    def gains(self, baseline: "SetScores") -> JsonDict:
        return {
            metric: compare(rows, baseline.by_row[metric], self._set.clusters)._asdict()
            for metric, rows in self.by_row.items()
            if metric in self._compared and metric in baseline.by_row
        }

    def _accuracies(self, parts: dict[str, list[int]]) -> JsonDict:
        return {
            name: _summary(self.by_row["accuracy"][:, rows].mean(axis=1))
            for name, rows in parts.items()
        }

    def confusion(self) -> dict[str, dict[str, float]]:
        """By gold label and then by answer, the mean number of examples."""
        labels = {*classes_of(self._set.reader.get("labels")), NON_ENTAILMENT}
        counts: Counter[tuple[str, str]] = Counter()
        for given in self.answers:
            merged = map(as_two_way, given) if self._set.two_way else given
            known = (answer if answer in labels else NO_LABEL for answer in merged)
            counts.update(zip(self._set.golds, known, strict=True))
        matrix: dict[str, dict[str, float]] = {}
        for (gold, answer), count in sorted(counts.items()):
            matrix.setdefault(gold, {})[answer] = count / len(self.answers)
        return matrix


def _summary(by_seed: numpy.ndarray) -> JsonDict:
    return {
        "mean": float(by_seed.mean()),
        "deviation": float(by_seed.std(ddof=1)) if len(by_seed) > 1 else None,
        "by_seed": by_seed.tolist(),
    }


class Selection:
    def __init__(self, study: Study, folder: StudyFolder) -> None:
        self._study, self._folder = study, folder
        self._scores: dict[Run, float] = {}

    def dev_score(self, run: Run) -> Optional[float]:
        """None until the run has answered the development set, or if it lacks the metric."""
        if run not in self._scores:
            path = self._folder.predictions(run, self._study.dev)
            if not path.exists():
                return None
            dev, metric = self._study.dev, self._study.select_by
            scores = SetScores([read_answers(path, dev)], dev, ()).by_seed
            if metric not in scores:
                return None
            self._scores[run] = float(scores[metric][0])
        return self._scores[run]

    def mean_dev_score(self, cell: Cell) -> Optional[float]:
        """None unless every seed has a score: a mean over fewer would not be comparable."""
        scores = [self.dev_score(run) for run in self._study.runs(cell)]
        known = [score for score in scores if score is not None]
        return round(fmean(known), 12) if len(known) == len(scores) else None

    def winner(self, variant: Variant) -> Optional[Cell]:
        """The cell with the best mean score. Of equals, the first wins."""
        if not variant.is_grid:
            return next(iter(variant.cells), None)
        means = {cell: self.mean_dev_score(cell) for cell in variant.cells}
        known = {cell: mean for cell, mean in means.items() if mean is not None}
        return max(known, key=known.__getitem__, default=None)
