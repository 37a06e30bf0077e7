"""Fits a checker's head and threshold to a few labelled texts of the user's own domain."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from allennlp_coverage.checking.fitting import PENALTY, Example, fit
from allennlp_coverage.checking.output.summary import agreement
from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.common.errors import InputError

_FOLDS, _FEWEST = 5, 10


class Expectation(NamedTuple):
    """The scores of `agreement`. Each text is scored by a head and threshold that never saw it."""

    labels: int
    threshold: float
    before: dict[str, float]
    after: dict[str, float]

    def __str__(self) -> str:
        lines = [f"The threshold is {self.threshold:.3f}. On {self.labels:,} labels, held out:"]
        for name, scores in (("before", self.before), ("after", self.after)):
            lines.append(
                "  {:<6}  AUC {auc:.3f}, balanced accuracy {balanced_accuracy:.3f}, missed "
                "{missed:.0%}, false alarms {false_alarms:.0%}".format(name, **scores)
            )
        return "\n".join(lines)


def calibrated(
    head: Head, labelled: Iterable[Example], miss_rate: float
) -> tuple[Head, Expectation]:
    """`miss_rate` is the share of unsupported texts that may pass."""
    if not 0 < miss_rate < 1:
        raise InputError(f"The miss rate is a share between 0 and 1, not {miss_rate:g}.")
    examples = list(labelled)
    groups = {group: n for n, group in enumerate(dict.fromkeys(each.group for each in examples))}
    golds = [each.gold for each in examples]
    needed = max(_FEWEST, math.ceil(1 / miss_rate))
    if golds.count(True) < _FEWEST or golds.count(False) < needed or len(groups) < 2:
        raise InputError(
            f"Calibration needs {_FEWEST} supported and {needed} unsupported texts, of two sources "
            f"or more. There are {golds.count(True)} and {golds.count(False)}, of {len(groups)}."
        )
    folds = [groups[each.group] % _FOLDS for each in examples]
    heads = {
        fold: adapted(
            head, [e for e, own in zip(examples, folds, strict=True) if own != fold], miss_rate
        )
        for fold in set(folds)
    }
    fitted = adapted(head, examples, miss_rate)
    before, after = (
        _scores([head] * len(folds), examples),
        _scores([heads[n] for n in folds], examples),
    )
    return fitted, Expectation(len(examples), fitted.threshold, before, after)


def adapted(head: Head, examples: Sequence[Example], miss_rate: float) -> Head:
    """A new unsupported text is as likely to fall in any gap between the n known ones, of n + 1."""
    fitted = replace(head, weights=fit(examples, head.weights, PENALTY))
    wrong = sorted((each.support(fitted) for each in examples if not each.gold), reverse=True)
    highest = wrong[max(math.floor(miss_rate * (len(wrong) + 1)) - 1, 0)]
    return replace(fitted, threshold=min(highest + 1e-6, 1.0))


def _scores(heads: Sequence[Head], examples: Sequence[Example]) -> dict[str, float]:
    supports = list(map(Example.support, examples, heads))
    passed = [support >= head.threshold for support, head in zip(supports, heads, strict=True)]
    return agreement([each.gold for each in examples], supports, passed)
