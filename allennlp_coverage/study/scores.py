"""The scores of some runs on one set, and the choice in a grid."""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property, partial
from statistics import fmean
from typing import Optional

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


class SetScores:
    """Of all its examples, or of those in `part`. A metric that any run lacks is left out."""

    def __init__(
        self,
        runs: Iterable[Answers],
        example_set: ExampleSet,
        compared: Collection[str],
        part: Optional[list[int]] = None,
    ) -> None:
        """Without a `part`, each run has an answer for each of the set's `rows`."""
        self.example_set, self._compared = example_set, compared
        self._golds, self._lists = example_set.golds, example_set.lists
        self._clusters, taken = example_set.clusters, example_set.shared and example_set.scored
        if part is not None:
            self._golds = [self._golds[row] for row in part]
            self._clusters, taken = self._clusters[part], part
            if self._lists:
                self._lists = Lists(self._golds, [example_set.examples[n].listed for n in part])
        self.runs = [each.take(taken) if taken else each for each in runs]
        values, rows = zip(*map(self._score, self.runs), strict=True)
        self.by_seed = {
            metric: numpy.array([each[metric] for each in values])
            for metric in values[0]
            if all(metric in each for each in values)
        }
        # Each row's term of the mean, or each list's. Shape of each: (num_runs, num_terms)
        self.by_row = {
            metric: numpy.stack([each[metric] for each in rows])
            for metric in rows[0]
            if metric in self.by_seed
        }
        # For each run, whether it gives one answer to every row of the whole set.
        self.collapsed = [part is None and self._is_collapsed(each) for each in self.runs]

    def of_part(self, part: list[int], metrics: Collection[str]) -> "SetScores":
        scores = SetScores(self.runs, self.example_set, metrics, part)
        scores.collapsed = self.collapsed
        return scores

    def _score(self, answers: Answers) -> tuple[dict[str, float], dict[str, numpy.ndarray]]:
        golds, values = self._golds, {}
        if self.example_set.task is QA:
            score = partial(score_answer, may_abstain=self.example_set.has_unanswerable)
            scores = list(map(score, answers.given, golds))
            rows = {metric: numpy.array([row[metric] for row in scores]) for metric in scores[0]}
            lacking = numpy.array([gold == NO_ANSWER for gold in golds])
            if 0 < lacking.mean() < 1:
                values = {f"{n}_answerable": float(rows[n][~lacking].mean()) for n in ("em", "f1")}
                values["em_unanswerable"] = float(rows["em"][lacking].mean())
                values["abstained"] = answers.given.count("") / len(golds)
        else:
            classes = ClassScores(answers, golds)
            rows = {"accuracy": numpy.fromiter(map(is_right, answers.given, golds), float)}
            rows |= {
                name: classes.by_row(name) for name in self._compared if name in classes.values
            }
            rows |= self._lists.scores(odds_of(answers)) if self._lists else {}
            values = classes.values
            fits = CALIBRATED in self._compared
            if fits and (calibrated := calibrated_accuracy(answers, golds)) is not None:
                rows[CALIBRATED] = calibrated
        return {metric: float(row.mean()) for metric, row in rows.items()} | values, rows

    def _is_collapsed(self, answers: Answers) -> bool:
        """A model may call every answer to a question wrong, and yet order them well."""
        if self._lists and (odds := odds_of(answers)) is not None:
            return len(set(odds)) == 1
        golds = set(map(str, self._golds))
        given = map(as_two_way, answers.given) if NON_ENTAILMENT in golds else answers.given
        return len(set(given)) == 1 < len(golds)

    @cached_property
    def right(self) -> Optional[numpy.ndarray]:
        """For each of the set's `shown`, the share of the runs that are right."""
        metric = "p_at_1" if self._lists else "em" if self.example_set.task is QA else "accuracy"
        return self.by_row[metric].mean(axis=0) if metric in self.by_row else None

    def answers_to(self, unit: int) -> list[str]:
        """Each run's. To a ranked list, it is the text that the run puts first."""
        if self._lists is None:
            return [each.given[unit] for each in self.runs]
        rows = self._lists.rows[unit]
        firsts = (rows[numpy.asarray(odds_of(each.take(rows))).argmax()] for each in self.runs)
        return [self.example_set.examples[row].texts["premise"] for row in firsts]

    def summaries(self, metrics: Optional[Collection[str]] = None) -> JsonDict:
        """By default of all metrics, with each recall and each group's accuracy."""
        found = {name: each for name, each in self.by_seed.items() if name in (metrics or [name])}
        for name, rows in () if metrics else self.example_set.subsets.items():
            found[name] = self.by_row["accuracy"][:, rows].mean(axis=1)
        marks = {"collapsed": self.collapsed} if any(self.collapsed) else {}
        return {name: _summary(by_seed) | marks for name, by_seed in found.items()}

    def gains(self, baseline: "SetScores") -> JsonDict:
        marks = {"collapsed": True} if any(self.collapsed + baseline.collapsed) else {}
        of_lists = self._clusters[[rows[0] for rows in self._lists.rows] if self._lists else []]
        return {
            metric: compare(
                rows,
                baseline.by_row[metric],
                of_lists if metric in RANKING_METRICS else self._clusters,
            )._asdict()
            | marks
            for metric, rows in self.by_row.items()
            if metric in self._compared and metric in baseline.by_row
        }

    def confusion(self) -> dict[str, dict[str, float]]:
        """By gold label and then by answer, the mean number of examples."""
        labels = {*classes_of(self.example_set.reader.get("labels")), NON_ENTAILMENT}
        counts: Counter[tuple[str, str]] = Counter()
        for given, *_ in self.runs:
            merged = map(as_two_way, given) if self.example_set.two_way else given
            known = (answer if answer in labels else NO_LABEL for answer in merged)
            counts.update(zip(self.example_set.golds, known, strict=True))
        matrix: dict[str, dict[str, float]] = {}
        for (gold, answer), count in sorted(counts.items()):
            matrix.setdefault(gold, {})[answer] = count / len(self.runs)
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
        # Of the runs that have a score, those that give one answer to every row.
        self.collapsed: set[Run] = set()

    def dev_score(self, run: Run) -> Optional[float]:
        """None until the run has answered the development set, or if it lacks the metric."""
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
