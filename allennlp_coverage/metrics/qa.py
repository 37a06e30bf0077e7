"""Exact match and F1, by SQuAD 1.1's definition."""

from collections import Counter
from collections.abc import Iterable, Sequence

from allennlp.training.metrics import Metric
from allennlp_models.rc.tools import squad
from overrides import override

from allennlp_coverage.metrics.counting import sum_over_processes


def score_answer(answer: str, golds: Sequence[str]) -> dict[str, float]:
    em, f1 = squad.get_metric_score(answer, golds)
    # SQuAD 2.0's script, which AllenNLP follows, gives "the" an F1 of 1 against ".".
    f1 = f1 if squad.get_tokens(answer) else 0.0
    return {"em": float(em), "f1": float(f1), "raw_em": float(answer.lower() in golds)}


class QaMetrics(Metric):
    """`em` and `f1`, each at its best gold answer, and `count`."""

    _names: tuple[str, ...] = ("em", "f1")

    def __init__(self) -> None:
        self._totals: Counter[str] = Counter()

    def __call__(  # type: ignore[override]
        self, answers: Iterable[str], golds: Iterable[Sequence[str]]
    ) -> None:
        """A row without gold answers is not counted."""
        for answer, alternatives in zip(answers, golds, strict=True):
            if alternatives:
                self._totals.update(score_answer(answer, alternatives), count=1)

    @override
    def get_metric(self, reset: bool = False) -> dict[str, float]:
        totals = self._totals
        if reset:
            totals = sum_over_processes(totals)
            self.reset()
        count = totals["count"]
        if not count:
            return {"count": 0}
        return {name: totals[name] / count for name in self._names} | {"count": count}

    @override
    def reset(self) -> None:
        self._totals = Counter()


class QaMetricsWithRawEm(QaMetrics):
    """
    Adds `raw_em`: the answer in lower case equals a gold answer as it is written. A gold answer
    with a capital never matches, so it serves only to compare with published MQAN figures.
    """

    _names = ("em", "f1", "raw_em")
