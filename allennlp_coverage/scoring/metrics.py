"""The metrics of a model, which it gathers batch by batch in training and evaluation alike."""

import re
import string
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Optional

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
    """
    This value from each process of a distributed run, or from the only process of any other.

    Metrics call it once, at their reset, so that uneven batches cannot hang the processes.
    """
    # This module must work without torch, and a distributed run has imported it already.
    distributed = sys.modules.get("torch.distributed")
    if not (distributed and distributed.is_available() and distributed.is_initialized()):
        return [value]
    gathered = [value] * distributed.get_world_size()
    distributed.all_gather_object(gathered, value)
    return gathered


def _summed_over_processes(counts: Counter[str]) -> Counter[str]:
    return sum(_from_each_process(counts), Counter())


def breakdowns(gold: str, groups: Mapping[str, str]) -> list[str]:
    """The names of the metrics that count a row beside `accuracy`: by its label and its groups."""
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
    """
    Warns if the metrics show a model that gives one answer to every row.

    Its recall is then 1 for that answer's label, and 0 for the others. `whose` names the model, and
    `prefix` is what the metrics' names start with, such as `validation_`.
    """
    if f"{prefix}map" in metrics:  # A model may order answers well, and call each one wrong.
        return
    start = f"{prefix}recall_"
    recalls = {key.removeprefix(start): metrics[key] for key in metrics if key.startswith(start)}
    recalled = [label for label, recall in recalls.items() if recall != 0]
    if len(recalls) > 1 and len(recalled) == 1 and recalls[recalled[0]] == 1:
        warn(
            f"{whose} seems to give one answer to every row: it is right on all that are labelled "
            f"{recalled[0]}, and on no other."
        )


def _accuracy_by_each_rule(answers: Answers, golds: Sequence[str]) -> dict[str, float]:
    """The accuracy if the model answers as a three-way model does, and as a two-way one does."""
    right = right_labels(answers.labels, golds)
    scores = {}
    for name, two_way in (("three_way", False), ("two_way", True)):
        chosen = likeliest(numpy.asarray(answers.probabilities), answers.labels, two_way)
        scores[f"accuracy_by_{name}_rule"] = float(right[range(len(golds)), chosen].mean())
    warn(
        "This archive does not record the kind of its training labels, so the metrics have the "
        "accuracy by each rule. If they were two-way, its answers are right only with "
        """-o '{"model.two_way": true}'"""
    )
    return scores


class _Batch(NamedTuple):
    """What `NliMetrics` keeps of a batch, for the metrics that need all rows at once."""

    answers: Sequence[str]
    golds: Sequence[str]
    questions: Questions
    # Shape: (batch_size, num_labels)
    probabilities: numpy.ndarray


class NliMetrics:
    """
    The metrics of a model that labels pairs.

    Between resets it gives only `accuracy` and `count`, since the others would flood the progress
    bar. A reset adds the recalls, the groups' accuracies, those of `ClassScores` and of ranking.

    # Parameters

    labels : `Sequence[str]`, optional (default = `()`)
        The labels that the columns of the probabilities stand for.
    both_rules : `bool`, optional (default = `False`)
        Whether two-way rows also get the accuracy by the three-way and by the two-way rule. That is
        for an archive which does not record its own rule.
    """

    def __init__(self, labels: Sequence[str] = (), both_rules: bool = False) -> None:
        self._labels = labels
        self._both_rules = both_rules
        # Both count rows, by the name of the metric that the rows enter.
        self._seen: Counter[str] = Counter()
        self._right: Counter[str] = Counter()
        self._batches: list[_Batch] = []

    def __call__(
        self,
        answers: Sequence[str],
        golds: Sequence[str],
        groups: Iterable[Mapping[str, str]],
        probabilities: Any = None,
        questions: Questions = (),
    ) -> None:
        """Adds a batch. `probabilities` may be a tensor. Rows that have `questions` are ranked."""
        for answer, gold, row_groups in zip(answers, golds, groups, strict=True):
            names = ["accuracy", *breakdowns(gold, row_groups)]
            self._seen.update(names)
            if is_right(answer, gold):
                self._right.update(names)
        if probabilities is not None:
            as_array = numpy.array(probabilities.tolist())
            self._batches.append(_Batch(answers, golds, questions, as_array))

    def get_metric(self, reset: bool = False) -> dict[str, float]:
        seen, right, batches = self._seen, self._right, self._batches
        if reset:
            seen = _summed_over_processes(seen)
            right = _summed_over_processes(right)
            batches = list(flatten(_from_each_process(batches)))
            self._seen, self._right, self._batches = Counter(), Counter(), []
        if not seen:
            return {"count": 0}

        metrics = {"accuracy": right["accuracy"] / seen["accuracy"], "count": seen["accuracy"]}
        if not reset:
            return metrics
        recalls = [name for name in seen if name.startswith("recall_")]
        gold_counts = Counter({name.removeprefix("recall_"): seen[name] for name in recalls})
        metrics["majority_accuracy"] = majority_accuracy(gold_counts)
        if batches:
            metrics |= self._from_probabilities(batches)
        return metrics | {name: right[name] / seen[name] for name in sorted(seen)}

    def _from_probabilities(self, batches: Sequence[_Batch]) -> dict[str, float]:
        """The metrics that need the probabilities of all rows."""
        golds = [gold for batch in batches for gold in batch.golds]
        questions = [question for batch in batches for question in batch.questions]
        answers = Answers(
            [answer for batch in batches for answer in batch.answers],
            self._labels,
            numpy.concatenate([batch.probabilities for batch in batches]),
        )
        metrics = dict(ClassScores(answers, golds).values)
        if any(questions):
            lists = Lists(golds, questions)
            for name, by_question in lists.scores(odds_of(answers)).items():
                metrics[name] = float(by_question.mean())
            metrics |= lists.counts
        if self._both_rules and NON_ENTAILMENT in golds:
            metrics |= _accuracy_by_each_rule(answers, golds)
        return metrics


# The gold answers of a question that has none.
NO_ANSWER = [""]


def answer_words(answer: str) -> list[str]:
    """The words that SQuAD compares: in lower case, and without punctuation or articles."""
    return re.sub(r"\b(?:an?|the)\b", " ", answer.lower().translate(_NO_PUNCTUATION)).split()


def score_answer(answer: str, golds: Sequence[str], may_abstain: bool = False) -> dict[str, float]:
    """
    An answer's `em`, `f1` and `raw_em`, each against its best gold answer.

    The rules are SQuAD 1.1's, or with `may_abstain` SQuAD 2.0's. They differ only for an answer
    without words.
    """
    words = answer_words(answer)
    gold_words = [answer_words(gold) for gold in golds]
    if may_abstain:
        # An empty answer is right only if no gold answer has words.
        gold_words = [gold for gold in gold_words if gold] or [[]]
    em = float(words in gold_words)
    if words:
        f1 = max(_f1(words, gold) for gold in gold_words)
    elif may_abstain:
        f1 = em
    else:
        f1 = 0.0
    return {"em": em, "f1": f1, "raw_em": float(answer.lower() in golds)}


def _f1(words: Sequence[str], gold: Sequence[str]) -> float:
    num_shared = (Counter(words) & Counter(gold)).total()
    return 2 * num_shared / (len(words) + len(gold))


class QaMetrics:
    """
    The metrics of a model that answers questions: `em`, `f1` and `count`.

    If any question is unanswerable, they follow SQuAD 2.0's rules, and the answerable and the
    unanswerable questions get their own scores too.

    # Parameters

    raw_em : `bool`, optional (default = `False`)
        Whether to add `raw_em`: the share of answers that, in lower case, equal a gold answer as it
        is written. A gold answer with a capital never matches, so this serves only to compare with
        published MQAN figures.
    """

    def __init__(self, raw_em: bool = False) -> None:
        self._names = ("em", "f1", "raw_em") if raw_em else ("em", "f1")
        # Only the last row settles which rules hold, so there are sums by both. A key such as `em`
        # goes by SQuAD 1.1's. `em_answerable` and `em_unanswerable` go by SQuAD 2.0's.
        self._totals: Counter[str] = Counter()

    def __call__(self, answers: Iterable[str], golds: Iterable[Sequence[str]]) -> None:
        """Adds a batch. A row without gold answers is not counted."""
        for answer, alternatives in zip(answers, golds, strict=True):
            if not alternatives:
                continue
            by_squad_1 = score_answer(answer, alternatives)
            by_squad_2 = by_squad_1
            if not answer_words(answer):  # Only then do the rules differ.
                by_squad_2 = score_answer(answer, alternatives, may_abstain=True)
            kind = "unanswerable" if list(alternatives) == NO_ANSWER else "answerable"
            self._totals.update(by_squad_1)
            self._totals.update({f"{name}_{kind}": score for name, score in by_squad_2.items()})
            self._totals.update(["count", f"count_{kind}"])
            if not answer:
                self._totals["abstained"] += 1

    def get_metric(self, reset: bool = False) -> dict[str, float]:
        totals = self._totals
        if reset:
            totals = _summed_over_processes(totals)
            self._totals = Counter()
        count, num_answerable = totals["count"], totals["count_answerable"]
        if not count:
            return {"count": 0}
        if count == num_answerable:
            return {name: totals[name] / count for name in self._names} | {"count": count}
        metrics = {"abstained": totals["abstained"] / count}
        for name in self._names:
            on_answerable = totals[f"{name}_answerable"]
            metrics[name] = (on_answerable + totals[f"{name}_unanswerable"]) / count
            metrics[f"{name}_answerable"] = on_answerable / max(num_answerable, 1)
        metrics["em_unanswerable"] = totals["em_unanswerable"] / (count - num_answerable)
        return metrics | {"count": count, "count_answerable": num_answerable}
