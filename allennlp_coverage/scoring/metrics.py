"""The metrics of a model, which it gathers batch by batch in training and evaluation alike."""

import re
import string
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Optional

import numpy
from more_itertools import flatten

from allennlp_coverage.common.notices import warn
from allennlp_coverage.rows.labels import LABELS, NON_ENTAILMENT
from allennlp_coverage.rows.pairs import Listed
from allennlp_coverage.scoring.pairs import (
    Answers,
    ClassScores,
    as_two_way,
    is_right,
    likeliest,
    right_labels,
)
from allennlp_coverage.scoring.ranking import Lists, odds_of

Questions = Sequence[Optional[Listed]]

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def _from_each_process(value: Any) -> list[Any]:
    """The processes of `distributed` meet once, at the end, so uneven batches cannot hang them."""
    group = sys.modules.get("torch.distributed")
    if not (group and group.is_available() and group.is_initialized()):
        return [value]
    gathered = [value] * group.get_world_size()
    group.all_gather_object(gathered, value)
    return gathered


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
    if f"{prefix}map" in metrics:  # A model may order answers well, and call each one wrong.
        return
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


class NliMetrics:
    """
    `accuracy` and `count`, and on reset the others, which would flood the progress bar. Those of
    `ClassScores` need the probabilities of the `labels`, which are kept until then. With
    `both_rules`, two-way rows also get the accuracy by each rule that a model may answer by.
    """

    def __init__(self, labels: Sequence[str] = (), both_rules: bool = False) -> None:
        self._labels, self._both_rules = labels, both_rules
        # Both count rows, by the metric that the rows enter.
        self._seen: Counter[str] = Counter()
        self._right: Counter[str] = Counter()
        self._batches: list[tuple[Sequence[str], Sequence[str], Questions, numpy.ndarray]] = []

    def __call__(
        self,
        answers: Sequence[str],
        golds: Sequence[str],
        groups: Iterable[Mapping[str, str]],
        probabilities: Any = None,
        questions: Questions = (),
    ) -> None:
        """`probabilities` is an array or a tensor. Rows that have `questions` are ranked."""
        for answer, gold, row_groups in zip(answers, golds, groups, strict=True):
            names = ["accuracy", *breakdowns(gold, row_groups)]
            self._seen.update(names)
            if is_right(answer, gold):
                self._right.update(names)
        if probabilities is not None:
            self._batches.append((answers, golds, questions, numpy.array(probabilities.tolist())))

    def get_metric(self, reset: bool = False) -> dict[str, float]:
        seen, right, batches = self._seen, self._right, self._batches
        if reset:
            seen, right = (sum(_from_each_process(each), Counter()) for each in (seen, right))
            batches = list(flatten(_from_each_process(batches)))
            self._seen, self._right, self._batches = Counter(), Counter(), []
        if not seen:
            return {"count": 0}

        metrics = {"accuracy": right["accuracy"] / seen["accuracy"], "count": seen["accuracy"]}
        if not reset:
            return metrics
        recalled = (name for name in seen if name.startswith("recall_"))
        golds = Counter({name.removeprefix("recall_"): seen[name] for name in recalled})
        metrics["majority_accuracy"] = majority_accuracy(golds)
        if batches:
            given, labelled, questions, parts = zip(*batches, strict=True)
            answers = Answers(list(flatten(given)), self._labels, numpy.concatenate(parts))
            metrics |= ClassScores(answers, list(flatten(labelled))).values
            if any(flatten(questions)):
                lists = Lists(list(flatten(labelled)), list(flatten(questions)))
                by_question = lists.scores(odds_of(answers))
                metrics |= {name: float(by_question[name].mean()) for name in by_question}
                metrics |= lists.counts
            if self._both_rules and NON_ENTAILMENT in golds:
                metrics |= _by_each_rule(answers, list(flatten(labelled)))
        return metrics | {name: right[name] / seen[name] for name in sorted(seen)}


# The gold answers of a question that has none.
NO_ANSWER = [""]


def answer_words(answer: str) -> list[str]:
    """What SQuAD compares of an answer: it has no capitals, punctuation or articles."""
    return re.sub(r"\b(?:an?|the)\b", " ", answer.lower().translate(_NO_PUNCTUATION)).split()


def score_answer(answer: str, golds: Sequence[str], may_abstain: bool = False) -> dict[str, float]:
    """By SQuAD 1.1's rules, or where an answer `may_abstain` by SQuAD 2.0's."""
    words, right = answer_words(answer), list(map(answer_words, golds))
    if may_abstain:
        right = [each for each in right if each] or [[]]
    em = f1 = float(words in right)
    if words:
        shared = ((Counter(words) & Counter(each)).total() for each in right)
        f1 = max(2 * n / (len(words) + len(each)) for n, each in zip(shared, right, strict=True))
    elif not may_abstain:
        f1 = 0.0
    return {"em": em, "f1": f1, "raw_em": float(answer.lower() in golds)}


class QaMetrics:
    """
    `em` and `f1`, each at its best gold answer, and `count`. Where a question is unanswerable, they
    follow SQuAD 2.0, and those of each kind of question stand beside them.

    `raw_em` is whether the answer in lower case equals a gold answer as it is written. One with a
    capital never matches, so it serves only to compare with published MQAN figures.
    """

    def __init__(self, raw_em: bool = False) -> None:
        self._names = ("em", "f1", "raw_em") if raw_em else ("em", "f1")
        self._totals: Counter[str] = Counter()

    def __call__(self, answers: Iterable[str], golds: Iterable[Sequence[str]]) -> None:
        """A row without gold answers is not counted."""
        for answer, alternatives in zip(answers, golds, strict=True):
            if not alternatives:
                continue
            first = second = score_answer(answer, alternatives) | {
                "count": 1,
                "abstained": not answer,
            }
            if not answer_words(answer):  # Only then do the two rules differ.
                second = first | score_answer(answer, alternatives, may_abstain=True)
            kind = "unanswerable" if list(alternatives) == NO_ANSWER else "answerable"
            self._totals.update(first | {f"{name}_{kind}": second[name] for name in second})

    def get_metric(self, reset: bool = False) -> dict[str, float]:
        totals = self._totals
        if reset:
            totals, self._totals = sum(_from_each_process(totals), Counter()), Counter()
        count, answerable = totals["count"], totals["count_answerable"]
        if not count:
            return {"count": 0}
        if count == answerable:
            return {name: totals[name] / count for name in self._names} | {"count": count}
        metrics = {"abstained": totals["abstained"] / count}
        for name in self._names:
            own = totals[f"{name}_answerable"]
            metrics[name] = (own + totals[f"{name}_unanswerable"]) / count
            metrics[f"{name}_answerable"] = own / max(answerable, 1)
        metrics["em_unanswerable"] = totals["em_unanswerable"] / (count - answerable)
        return metrics | {"count": count, "count_answerable": answerable}
