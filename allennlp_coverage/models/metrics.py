"""The scores as AllenNLP's metrics."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Optional, TypeVar

import numpy
import torch
import torch.distributed
from allennlp.common.util import is_distributed
from allennlp.training.metrics import Metric
from allennlp_models.rc.tools import squad
from more_itertools import flatten
from overrides import override

from allennlp_coverage.common.notices import warn
from allennlp_coverage.rows.labels import LABELS, NON_ENTAILMENT
from allennlp_coverage.scoring.pairs import (
    Answers,
    ClassScores,
    as_two_way,
    is_right,
    likeliest,
    right_labels,
)

Value = TypeVar("Value")


def from_each_process(value: Value) -> list[Value]:
    if not is_distributed():
        return [value]
    gathered = [value] * torch.distributed.get_world_size()
    torch.distributed.all_gather_object(gathered, value)
    return gathered


def sum_over_processes(counts: Counter[str]) -> Counter[str]:
    return sum(from_each_process(counts), Counter())


def breakdowns(gold: str, groups: Mapping[str, str]) -> list[str]:
    """The accuracies, besides the whole one, that a row enters."""
    names = [f"recall_{gold}", *(f"accuracy_{column}_{value}" for column, value in groups.items())]
    if "heuristic" in groups:  # HANS's six figures.
        names.append(f"accuracy_heuristic_{groups['heuristic']}_{as_two_way(gold)}")
    return names


def majority_accuracy(golds: Counter[str]) -> float:
    """The best accuracy of one constant answer, given how many rows have each gold label."""
    constant_scores = (
        sum(rows for gold, rows in golds.items() if is_right(answer, gold))
        for answer in {*LABELS, *golds} - {NON_ENTAILMENT}
    )
    return max(constant_scores) / golds.total()


def warn_of_one_answer(metrics: Mapping[str, float], whose: str, prefix: str = "") -> None:
    """Its recalls show it: 1 for that answer's label, and 0 for the others."""
    start = f"{prefix}recall_"
    recalls = {key.removeprefix(start): metrics[key] for key in metrics if key.startswith(start)}
    if len(recalls) > 1 and sorted(recalls.values()) == [0] * (len(recalls) - 1) + [1]:
        warn(
            f"{whose} seems to give one answer to every row: it is right on all that are labelled "
            f"{max(recalls, key=recalls.__getitem__)}, and on no other."
        )


def _by_each_rule(answers: Answers, golds: Sequence[str]) -> dict[str, float]:
    right, scores = right_labels(answers.labels, golds), {}
    for name, two_way in (("three_way", False), ("two_way", True)):
        chosen = likeliest(numpy.asarray(answers.probabilities), answers.labels, two_way)
        scores[f"accuracy_by_{name}_rule"] = float(right[range(len(golds)), chosen].mean())
    warn(
        "This archive does not record the kind of its training labels, so the metrics have the "
        "accuracy by each rule. If they were two-way, its answers are right only with "
        """-o '{"model.two_way": true}'"""
    )
    return scores


class NliMetrics(Metric):
    """
    `accuracy` and `count`, and on reset the others, which would flood the progress bar. Those of
    `ClassScores` need the probabilities of the `labels`, which are kept until then. With
    `both_rules`, two-way rows also get the accuracy by each rule that a model may answer by.
    """

    def __init__(self, labels: Sequence[str] = (), both_rules: bool = False) -> None:
        self._labels, self._both_rules = labels, both_rules
        self.reset()

    def __call__(  # type: ignore[override]
        self,
        answers: Sequence[str],
        golds: Sequence[str],
        groups: Iterable[Mapping[str, str]],
        probabilities: Optional[torch.Tensor] = None,
    ) -> None:
        for answer, gold, row_groups in zip(answers, golds, groups, strict=True):
            names = ["accuracy", *breakdowns(gold, row_groups)]
            self._golds[gold] += 1
            self._seen.update(names)
            if is_right(answer, gold):
                self._right.update(names)
        if probabilities is not None:
            self._batches.append((answers, golds, probabilities.detach().float().cpu().numpy()))

    @override
    def get_metric(self, reset: bool = False) -> dict[str, float]:
        seen, right, golds, batches = self._seen, self._right, self._golds, self._batches
        if reset:
            seen, right, golds = map(sum_over_processes, (seen, right, golds))
            batches = list(flatten(from_each_process(batches)))
            self.reset()
        count = seen["accuracy"]
        if not count:
            return {"count": 0}

        metrics = {"accuracy": right["accuracy"] / count, "count": count}
        if reset:
            metrics["majority_accuracy"] = majority_accuracy(golds)
            if batches:
                given, labelled, parts = zip(*batches, strict=True)
                answers = Answers(list(flatten(given)), self._labels, numpy.concatenate(parts))
                metrics |= ClassScores(answers, list(flatten(labelled))).values
                if self._both_rules and NON_ENTAILMENT in golds:
                    metrics |= _by_each_rule(answers, list(flatten(labelled)))
            metrics |= {name: right[name] / seen[name] for name in sorted(seen)}
        return metrics

    @override
    def reset(self) -> None:
        # All three count rows: the first two by the metric that the rows enter.
        self._seen: Counter[str] = Counter()
        self._right: Counter[str] = Counter()
        self._golds: Counter[str] = Counter()
        self._batches: list[tuple[Sequence[str], Sequence[str], numpy.ndarray]] = []


# The gold answers of a question that has none.
NO_ANSWER = [""]


def score_answer(answer: str, golds: Sequence[str], may_abstain: bool = False) -> dict[str, float]:
    """By SQuAD 1.1's rules, or where an answer `may_abstain` by SQuAD 2.0's."""
    raw_em = float(answer.lower() in golds)
    if may_abstain:
        golds = [gold for gold in golds if squad.get_tokens(gold)] or NO_ANSWER
    em, f1 = squad.get_metric_score(answer, golds)
    # SQuAD 2.0's script, which AllenNLP follows, gives "the" an F1 of 1 against ".".
    f1 = f1 if may_abstain or squad.get_tokens(answer) else 0.0
    return {"em": float(em), "f1": float(f1), "raw_em": raw_em}


class QaMetrics(Metric):
    """
    `em` and `f1`, each at its best gold answer, and `count`. Where a question is unanswerable, they
    follow SQuAD 2.0, and those of the answerable questions stand beside them.
    """

    _names: tuple[str, ...] = ("em", "f1")

    def __init__(self) -> None:
        self._totals: Counter[str] = Counter()

    def __call__(  # type: ignore[override]
        self, answers: Iterable[str], golds: Iterable[Sequence[str]]
    ) -> None:
        """A row without gold answers is not counted."""
        for answer, alternatives in zip(answers, golds, strict=True):
            if not alternatives:
                continue
            first = score_answer(answer, alternatives) | {"count": 1}
            # The two rules differ only for an answer without a word.
            second = (
                first
                if squad.get_tokens(answer)
                else first | score_answer(answer, alternatives, True)
            )
            self._totals.update(first)
            kind = "unanswerable" if list(alternatives) == NO_ANSWER else "answerable"
            self._totals.update({f"{name}_{kind}": value for name, value in second.items()})

    @override
    def get_metric(self, reset: bool = False) -> dict[str, float]:
        totals = self._totals
        if reset:
            totals = sum_over_processes(totals)
            self.reset()
        count = totals["count"]
        if not count:
            return {"count": 0}
        if not totals["count_unanswerable"]:
            return {name: totals[name] / count for name in self._names} | {"count": count}
        answerable = totals["count_answerable"]
        metrics = {"count": count, "count_answerable": answerable}
        scores: dict[str, float] = {}
        for name in self._names:
            own = totals[f"{name}_answerable"]
            scores[name] = (own + totals[f"{name}_unanswerable"]) / count
            scores[f"{name}_answerable"] = own / max(answerable, 1)
        return scores | metrics

    @override
    def reset(self) -> None:
        self._totals = Counter()


class QaMetricsWithRawEm(QaMetrics):
    """
    Adds `raw_em`: the answer in lower case equals a gold answer as it is written. A gold answer
    with a capital never matches, so it serves only to compare with published MQAN figures.
    """

    _names = ("em", "f1", "raw_em")
