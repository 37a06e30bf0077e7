"""Exact match and F1, by SQuAD's definitions."""

from collections import Counter
from collections.abc import Iterable, Sequence

from allennlp.training.metrics import Metric
from allennlp_models.rc.tools import squad
from overrides import override

from allennlp_coverage.metrics.counting import sum_over_processes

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
