"""What a table of checked texts comes to, and how well it agrees with the table's labels."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy

from allennlp_coverage.checking.output.results import (
    CONTRADICTED,
    ERROR,
    NO_CLAIMS,
    SKIPPED,
    SUPPORTED,
    UNSUPPORTED,
    CheckedText,
)
from allennlp_coverage.scoring.pairs import auc


def agreement(
    golds: Sequence[bool], supports: Sequence[float], passed: Sequence[bool]
) -> dict[str, float]:
    """It needs labels of both kinds."""
    true, passes = numpy.array(golds), numpy.array(passed)
    missed, false_alarms = float(passes[~true].mean()), float(1 - passes[true].mean())
    return {
        "auc": auc(true, numpy.array(supports)),
        "balanced_accuracy": 1 - (missed + false_alarms) / 2,
        "missed": missed,
        "false_alarms": false_alarms,
    }


class Summary:
    def __init__(self) -> None:
        self.texts, self.claims = Counter[str](), Counter[str]()
        self._labelled: list[tuple[bool, float, bool]] = []

    def add(self, checked: CheckedText) -> None:
        self.texts[checked["verdict"]] += 1
        self.claims.update(each["verdict"] for each in checked["claims"])
        if checked["verdict"] != ERROR:
            self._labelled += _labelled(checked)

    @property
    def share_supported(self) -> float:
        judged = self.claims.total() - self.claims[SKIPPED]
        return self.claims[SUPPORTED] / judged if judged else 1.0

    def as_dict(self) -> dict[str, object]:
        return {
            "texts": {key: self.texts[key] for key in (SUPPORTED, UNSUPPORTED, NO_CLAIMS, ERROR)},
            "claims": {k: self.claims[k] for k in (SUPPORTED, CONTRADICTED, UNSUPPORTED, SKIPPED)},
            "share_supported": self.share_supported,
            "labels": len(self._labelled),
            **self._scores(),
        }

    def _scores(self) -> dict[str, float]:
        has_both = len({gold for gold, _, _ in self._labelled}) == 2
        return agreement(*zip(*self._labelled, strict=True)) if has_both else {}

    def __str__(self) -> str:
        text = f"Claims: {_counted(self.claims)}."
        if self.texts.total() > 1:
            text = f"Texts: {_counted(self.texts)}. {text}"
        if scores := self._scores():
            text += (
                " Labels: {:,}, of which {:,} say supported. AUC: {auc:.3f}. Balanced accuracy: "
                "{balanced_accuracy:.3f}. Missed: {missed:.0%}. False alarms: {false_alarms:.0%}."
            ).format(len(self._labelled), sum(each[0] for each in self._labelled), **scores)
        elif self._labelled:
            text += f" Labels: {len(self._labelled):,}. With one kind alone, there is no AUC."
        return text


def _counted(counts: Counter[str]) -> str:
    words = {NO_CLAIMS: "without claims", ERROR: "with an error"}
    return ", ".join(f"{n:,} {words.get(key, key)}" for key, n in counts.most_common()) or "none"


def _labelled(checked: CheckedText) -> Iterator[tuple[bool, float, bool]]:
    """Of the claims that have a label, or else of the whole text."""
    document = checked.document
    pairs = zip(document.golds, checked["claims"], strict=False)
    for gold, found in [each for each in pairs if each[0] is not None] or [
        (document.gold, checked)
    ]:
        if gold is not None:
            yield gold, found["support"], found["verdict"] in (SUPPORTED, NO_CLAIMS)
