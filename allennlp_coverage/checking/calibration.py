"""Fits a checker's head and threshold to a few labelled texts of the user's own domain."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from allennlp_coverage.checking.fitting import PENALTY, Example, fit
from allennlp_coverage.checking.output.summary import agreement
from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.common.errors import InputError

_NUM_FOLDS = 5
_FEWEST_OF_A_LABEL = 10


class Expectation(NamedTuple):
    """
    What a user can expect of a calibrated checker.

    `before` and `after` are the scores of `agreement`. For `after`, each text is scored by a head
    and a threshold that were fitted without it.
    """

    labels: int
    threshold: float
    before: dict[str, float]
    after: dict[str, float]

    def __str__(self) -> str:
        heading = f"The threshold is {self.threshold:.3f}. On {self.labels:,} labels, held out:"
        return "\n".join([heading, *before_and_after(self.before, self.after)])


def before_and_after(before: Mapping[str, float], after: Mapping[str, float]) -> Iterator[str]:
    """
    Two lines to print, with the scores `before` and `after` a change. Both come from `agreement`.
    """
    for name, scores in (("before", before), ("after", after)):
        yield (
            "  {:<6}  AUC {auc:.3f}, balanced accuracy {balanced_accuracy:.3f}, missed "
            "{missed:.0%}, false alarms {false_alarms:.0%}".format(name, **scores)
        )


def calibrated(
    head: Head, labelled: Iterable[Example], miss_rate: float
) -> tuple[Head, Expectation]:
    """
    The head and threshold that suit some labelled texts, and what to expect of them.

    `miss_rate` is the share of unsupported texts that may pass.
    """
    if not 0 < miss_rate < 1:
        raise InputError(f"The miss rate is a share between 0 and 1, not {miss_rate:g}.")
    examples = list(labelled)
    _check_enough(examples, miss_rate)

    folds = _folds_of(examples)
    without_fold = {}
    for left_out in set(folds):
        others = [each for each, fold in zip(examples, folds, strict=True) if fold != left_out]
        without_fold[left_out] = adapted(head, others, miss_rate)
    before = scores_of([head] * len(examples), examples)
    after = scores_of([without_fold[fold] for fold in folds], examples)

    fitted = adapted(head, examples, miss_rate)
    return fitted, Expectation(len(examples), fitted.threshold, before, after)


def adapted(head: Head, examples: Sequence[Example], miss_rate: float) -> Head:
    """The head with its weights fitted, and the threshold that gives the `miss_rate`."""
    fitted = replace(head, weights=fit(examples, head.weights, PENALTY))
    unsupported = sorted((each.support(fitted) for each in examples if not each.gold), reverse=True)
    # The n known supports leave n + 1 gaps, and a new one is as likely to fall into each. So the
    # threshold lies just above a known support, with that share of the gaps above it.
    gaps_above = max(math.floor(miss_rate * (len(unsupported) + 1)), 1)
    return replace(fitted, threshold=min(unsupported[gaps_above - 1] + 1e-6, 1.0))


def _check_enough(examples: Sequence[Example], miss_rate: float) -> None:
    supported = sum(example.gold for example in examples)
    unsupported = len(examples) - supported
    sources = len({example.group for example in examples})
    needed = max(_FEWEST_OF_A_LABEL, math.ceil(1 / miss_rate))
    if supported < _FEWEST_OF_A_LABEL or unsupported < needed or sources < 2:
        raise InputError(
            f"Calibration needs {_FEWEST_OF_A_LABEL} supported and {needed} unsupported texts, of "
            f"two sources or more. There are {supported} and {unsupported}, of {sources}."
        )


def _folds_of(examples: Sequence[Example]) -> list[int]:
    """Each example's fold. The sources are dealt to the folds in turn."""
    sources = dict.fromkeys(example.group for example in examples)
    fold_of = {source: number % _NUM_FOLDS for number, source in enumerate(sources)}
    return [fold_of[example.group] for example in examples]


def scores_of(heads: Sequence[Head], examples: Sequence[Example]) -> dict[str, float]:
    """The scores of `agreement`, where each example is judged by its own head."""
    supports = [example.support(head) for example, head in zip(examples, heads, strict=True)]
    passed = [support >= head.threshold for support, head in zip(supports, heads, strict=True)]
    return agreement([example.gold for example in examples], supports, passed)
