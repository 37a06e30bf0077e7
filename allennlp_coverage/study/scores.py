"""The scores of some runs on one set, and the choice in a grid."""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property, partial
from statistics import fmean
from typing import NamedTuple, Optional

import numpy
from allennlp.common import JsonDict

from allennlp_coverage.calibration.expectation import calibrated_accuracy
from allennlp_coverage.rows.labels import NON_ENTAILMENT, classes_of
from allennlp_coverage.scoring.intervals import compare
from allennlp_coverage.scoring.metrics import NO_ANSWER, score_answer
from allennlp_coverage.scoring.pairs import Answers, ClassScores, as_two_way, is_right
from allennlp_coverage.scoring.ranking import RANKING_METRICS, Lists, odds_of
from allennlp_coverage.study.folder import StudyFolder, read_answers
from allennlp_coverage.study.plan import Cell, Run, Study, Variant
from allennlp_coverage.study.sets import CALIBRATED, QA, ExampleSet

# In a confusion matrix, for whatever a model writes that is no label.
NO_LABEL = "(no label)"


class _RunScores(NamedTuple):
    """One run's scores, by metric."""

    values: dict[str, float]
    # The terms whose mean is the metric: one for each row, or for each ranked list.
    terms: dict[str, numpy.ndarray]


class SetScores:
    """
    The scores of a variant's runs on a set, or on the examples at the indices `part`.

    `runs` have an answer for each of the set's `rows`, or with a `part` for each of its `examples`.
    `compared` are the metrics that get intervals. A metric that any run lacks is left out.
    """

    def __init__(
        self,
        runs: Iterable[Answers],
        example_set: ExampleSet,
        compared: Collection[str],
        part: Optional[list[int]] = None,
    ) -> None:
        self.example_set = example_set
        self._compared = compared
        self._golds = example_set.golds
        self._lists = example_set.lists
        self._clusters = example_set.clusters
        if part is not None:
            self._golds = [self._golds[index] for index in part]
            self._clusters = self._clusters[part]
            if self._lists:
                places = [example_set.examples[index].listed for index in part]
                self._lists = Lists(self._golds, places)
            runs = (answers.take(part) for answers in runs)
        elif example_set.shared:
            runs = (answers.take(example_set.scored) for answers in runs)
        self.runs = list(runs)

        score = self._score_questions if example_set.task is QA else self._score_pairs
        scores = [score(answers) for answers in self.runs]
        # Shape of each: (num_runs,)
        self.by_seed = {
            metric: numpy.array([run.values[metric] for run in scores])
            for metric in scores[0].values
            if all(metric in run.values for run in scores)
        }
        # Shape of each: (num_runs, num_terms)
        self.by_row = {
            metric: numpy.stack([run.terms[metric] for run in scores])
            for metric in scores[0].terms
            if metric in self.by_seed
        }
        # For each run, whether it gives one answer to every row of the whole set.
        self.collapsed = [part is None and self._is_collapsed(answers) for answers in self.runs]

    def of_part(self, part: list[int], metrics: Collection[str]) -> "SetScores":
        """The same runs' scores by the `metrics`, on the examples whose indices are in `part`."""
        scores = SetScores(self.runs, self.example_set, metrics, part)
        scores.collapsed = self.collapsed
        return scores

    def _score_questions(self, answers: Answers) -> _RunScores:
        score = partial(score_answer, may_abstain=self.example_set.has_unanswerable)
        rows = list(map(score, answers.given, self._golds))
        terms = {metric: numpy.array([row[metric] for row in rows]) for metric in rows[0]}
        values = _means(terms)
        unanswerable = numpy.array([gold == NO_ANSWER for gold in self._golds])
        if unanswerable.any() and not unanswerable.all():
            values["em_answerable"] = float(terms["em"][~unanswerable].mean())
            values["f1_answerable"] = float(terms["f1"][~unanswerable].mean())
            values["em_unanswerable"] = float(terms["em"][unanswerable].mean())
            values["abstained"] = answers.given.count("") / len(self._golds)
        return _RunScores(values, terms)

    def _score_pairs(self, answers: Answers) -> _RunScores:
        classes = ClassScores(answers, self._golds)
        terms = {"accuracy": numpy.fromiter(map(is_right, answers.given, self._golds), float)}
        for metric in self._compared:
            if metric in classes.values:
                terms[metric] = classes.by_row(metric)
        if self._lists:
            terms |= self._lists.scores(odds_of(answers))
        if CALIBRATED in self._compared:
            calibrated = calibrated_accuracy(answers, self._golds)
            if calibrated is not None:
                terms[CALIBRATED] = calibrated
        return _RunScores(_means(terms) | classes.values, terms)

    def _is_collapsed(self, answers: Answers) -> bool:
        """Whether a run gives every row the same answer, or in ranking the same score."""
        if self._lists and (odds := odds_of(answers)) is not None:
            # A model may call every answer to a question wrong, and yet order them well.
            return len(set(odds)) == 1
        golds = set(map(str, self._golds))
        given = map(as_two_way, answers.given) if NON_ENTAILMENT in golds else answers.given
        return len(set(given)) == 1 and len(golds) > 1

    @cached_property
    def share_right(self) -> Optional[numpy.ndarray]:
        """For each of the set's `units`, the share of the runs that are right."""
        if self._lists:
            metric = "p_at_1"
        elif self.example_set.task is QA:
            metric = "em"
        else:
            metric = "accuracy"
        return self.by_row[metric].mean(axis=0) if metric in self.by_row else None

    def answers_to(self, unit: int) -> list[str]:
        """Each run's answer to a unit. For a ranked list, that is the text which it puts first."""
        if self._lists is None:
            return [answers.given[unit] for answers in self.runs]
        rows = self._lists.rows[unit]
        texts = []
        for answers in self.runs:
            odds = numpy.asarray(odds_of(answers.take(rows)))
            best = self.example_set.examples[rows[odds.argmax()]]
            texts.append(best.texts["premise"])
        return texts

    def summaries(self, metrics: Optional[Collection[str]] = None) -> JsonDict:
        """
        The mean and the deviation over seeds of each of these metrics.

        By default they are all metrics, with each recall and each group's accuracy.
        """
        if metrics:
            by_metric = {name: self.by_seed[name] for name in self.by_seed if name in metrics}
        else:
            by_metric = dict(self.by_seed)
            for name, rows in self.example_set.subsets.items():
                by_metric[name] = self.by_row["accuracy"][:, rows].mean(axis=1)
        marks = {"collapsed": self.collapsed} if any(self.collapsed) else {}
        return {name: _summary(by_seed) | marks for name, by_seed in by_metric.items()}

    def gains(self, baseline: "SetScores") -> JsonDict:
        """The difference from a baseline in each compared metric, with its interval."""
        gains: JsonDict = {}
        for metric, terms in self.by_row.items():
            if metric in self._compared and metric in baseline.by_row:
                difference = compare(terms, baseline.by_row[metric], self._clusters_of(metric))
                gains[metric] = difference._asdict()
                if any(self.collapsed) or any(baseline.collapsed):
                    gains[metric]["collapsed"] = True
        return gains

    def _clusters_of(self, metric: str) -> numpy.ndarray:
        """The cluster of each of a metric's terms. A list is in the cluster of its first row."""
        if self._lists and metric in RANKING_METRICS:
            return self._clusters[[rows[0] for rows in self._lists.rows]]
        return self._clusters

    def confusion(self) -> dict[str, dict[str, float]]:
        """By gold label and then by answer, the mean number of examples."""
        labels = {*classes_of(self.example_set.reader.get("labels")), NON_ENTAILMENT}
        counts: Counter[tuple[str, str]] = Counter()
        for answers in self.runs:
            merged = map(as_two_way, answers.given) if self.example_set.two_way else answers.given
            known = (answer if answer in labels else NO_LABEL for answer in merged)
            counts.update(zip(self.example_set.golds, known, strict=True))
        matrix: dict[str, dict[str, float]] = {}
        for (gold, answer), count in sorted(counts.items()):
            matrix.setdefault(gold, {})[answer] = count / len(self.runs)
        return matrix


def _means(terms: dict[str, numpy.ndarray]) -> dict[str, float]:
    return {metric: float(terms[metric].mean()) for metric in terms}


def _summary(by_seed: numpy.ndarray) -> JsonDict:
    return {
        "mean": float(by_seed.mean()),
        "deviation": float(by_seed.std(ddof=1)) if len(by_seed) > 1 else None,
        "by_seed": by_seed.tolist(),
    }


class Selection:
    """Chooses each grid's cell by the scores on the development set that the `folder` holds."""

    def __init__(self, study: Study, folder: StudyFolder) -> None:
        self._study, self._folder = study, folder
        self._scores: dict[Run, float] = {}
        # Of the runs that have a score, those that give one answer to every row.
        self.collapsed: set[Run] = set()

    def dev_score(self, run: Run) -> Optional[float]:
        """A run's score by `select_by`. None until it has answered, or if it lacks that metric."""
        if run not in self._scores:
            path = self._folder.predictions(run, self._study.dev)
            if not path.exists():
                return None
            dev, metric = self._study.dev, self._study.select_by
            scores = SetScores([read_answers(path, dev)], dev, ())
            if metric not in scores.by_seed:
                return None
            self._scores[run] = float(scores.by_seed[metric][0])
            if scores.collapsed[0]:
                self.collapsed.add(run)
        return self._scores[run]

    def mean_dev_score(self, cell: Cell) -> Optional[float]:
        """The mean over seeds. None unless all have a score, since it would not be comparable."""
        scores = [self.dev_score(run) for run in self._study.runs(cell)]
        known = [score for score in scores if score is not None]
        if len(known) < len(scores):
            return None
        return round(fmean(known), 12)  # So that a rounding error cannot break a tie.

    def winner(self, variant: Variant) -> Optional[Cell]:
        """A variant's only cell, or its grid's best. Of equals, the first wins."""
        if not variant.is_grid:
            return next(iter(variant.cells), None)
        means = {cell: self.mean_dev_score(cell) for cell in variant.cells}
        known = {cell: mean for cell, mean in means.items() if mean is not None}
        return max(known, key=lambda cell: known[cell], default=None)
