"""The scores of some runs on one set. Those with intervals are kept by row."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial

import numpy

from allennlp_coverage.calibration.worth import calibrated_accuracy
from allennlp_coverage.data.rows.nli_labels import NON_ENTAILMENT, classes_of
from allennlp_coverage.metrics.answers import Answers, as_two_way
from allennlp_coverage.metrics.class_scores import ClassScores
from allennlp_coverage.metrics.qa import NO_ANSWER, score_answer
from allennlp_coverage.study.planning.example_sets import ExampleSet
from allennlp_coverage.study.planning.tasks import CALIBRATED, NLI, QA
from allennlp_coverage.study.scoring.results_format import Summary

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
        if (
            CALIBRATED in self._compared
            and (found := calibrated_accuracy(answers, golds)) is not None
        ):
            rows[CALIBRATED] = found
        values = {metric: float(row.mean()) for metric, row in rows.items()}
        if may_abstain:
            answerable = [gold != NO_ANSWER for gold in golds]
            values |= {f"{n}_answerable": float(rows[n][answerable].mean()) for n in ("em", "f1")}
        if task is NLI:
            classes = ClassScores(answers, golds)
            values |= classes.values
            rows |= {
                each: classes.by_row(each) for each in self._compared if each in classes.values
            }
        return values, rows

    def summaries(self) -> Iterator[tuple[str, Summary]]:
        yield from ((metric, _summary(values)) for metric, values in self.by_seed.items())
        yield from self.accuracies(self._set.subsets).items()

    def accuracies(self, parts: dict[str, list[int]]) -> dict[str, Summary]:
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


def _summary(by_seed: numpy.ndarray) -> Summary:
    return {
        "mean": float(by_seed.mean()),
        "deviation": float(by_seed.std(ddof=1)) if len(by_seed) > 1 else None,
        "by_seed": by_seed.tolist(),
    }
