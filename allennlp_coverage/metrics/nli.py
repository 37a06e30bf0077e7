"""Accuracy and its breakdowns for NLI."""

from collections import Counter
from collections.abc import Iterable, Mapping

from allennlp.training.metrics import Metric
from overrides import override

from allennlp_coverage.common.notices import warn
from allennlp_coverage.data.rows.nli_labels import ENTAILMENT, LABELS, NON_ENTAILMENT
from allennlp_coverage.metrics.counting import sum_over_processes

_NOT_ENTAILED = {NON_ENTAILMENT, *LABELS} - {ENTAILMENT}


def is_right(answer: str, gold: str) -> bool:
    """Non-entailment agrees with neutral and with contradiction, whichever side has it."""
    return answer == gold or (NON_ENTAILMENT in (answer, gold) and {answer, gold} < _NOT_ENTAILED)


def breakdowns(gold: str, groups: Mapping[str, str]) -> list[str]:
    """The metrics, besides `accuracy`, that a row enters."""
    return [f"recall_{gold}", *(f"accuracy_{column}_{value}" for column, value in groups.items())]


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


class NliMetrics(Metric):
    """
    `accuracy` and `count`, and on reset `majority_accuracy`, `recall_<label>` and
    `accuracy_<column>_<value>`. Before a reset they would flood the progress bar.
    """

    def __init__(self) -> None:
        # All three count rows: the first two by the metric that the rows enter.
        self._seen: Counter[str] = Counter()
        self._right: Counter[str] = Counter()
        self._golds: Counter[str] = Counter()

    def __call__(  # type: ignore[override]
        self, answers: Iterable[str], golds: Iterable[str], groups: Iterable[Mapping[str, str]]
    ) -> None:
        for answer, gold, row_groups in zip(answers, golds, groups, strict=True):
            names = ["accuracy", *breakdowns(gold, row_groups)]
            self._golds[gold] += 1
            self._seen.update(names)
            if is_right(answer, gold):
                self._right.update(names)

    @override
    def get_metric(self, reset: bool = False) -> dict[str, float]:
        seen, right, golds = self._seen, self._right, self._golds
        if reset:
            seen, right, golds = map(sum_over_processes, (seen, right, golds))
            self.reset()
        count = seen["accuracy"]
        if not count:
            return {"count": 0}

        metrics = {"accuracy": right["accuracy"] / count, "count": count}
        if reset:
            metrics["majority_accuracy"] = majority_accuracy(golds)
            metrics |= {name: right[name] / seen[name] for name in sorted(seen)}
        return metrics

    @override
    def reset(self) -> None:
        self._seen, self._right, self._golds = Counter(), Counter(), Counter()
