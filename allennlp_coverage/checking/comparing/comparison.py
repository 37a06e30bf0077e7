"""How the share of each verdict has changed between two runs, which docs/compare.md describes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple, Optional

import numpy

from allennlp_coverage.checking.comparing.pairing import VERDICTS, Answer, Pair, paired
from allennlp_coverage.checking.output.keys import SUPPORTED
from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.scoring.intervals import compare
from allennlp_coverage.tables.columns import name_key
from allennlp_coverage.tables.values import category

_NO_VALUE = "(none)"


class Change(NamedTuple):
    """In the share of one verdict among some paired answers."""

    answers: int
    before: float
    after: float
    change: float
    # The ends of its interval. They are None if the questions are too few to give one.
    low: Optional[float]
    high: Optional[float]

    @classmethod
    def of(cls, pairs: Sequence[Pair], verdict: str) -> "Change":
        """Answers to one question are no independent evidence, so they count as one cluster."""
        before = numpy.array([[each.before.verdict == verdict for each in pairs]], float)
        after = numpy.array([[each.after.verdict == verdict for each in pairs]], float)
        numbers: dict[str, int] = {}
        questions = (each.before.question or each.before.id for each in pairs)
        clusters = numpy.array([numbers.setdefault(each, len(numbers)) for each in questions])
        change, low, high, _ = compare(after, before, clusters)
        return cls(len(pairs), float(before.mean()), float(after.mean()), change, low, high)

    @property
    def is_clear_loss(self) -> bool:
        return self.high is not None and self.high < 0

    @property
    def is_clear_gain(self) -> bool:
        return self.low is not None and self.low > 0


class Comparison:
    """Every share is of all paired answers, so a refusal or an error never counts as supported."""

    def __init__(
        self, before: Sequence[Answer], after: Sequence[Answer], by: Sequence[str] = ()
    ) -> None:
        self.key, pairs = paired(before, after)
        self.only_before, self.only_after = len(before) - len(pairs), len(after) - len(pairs)
        self.changes = {verdict: Change.of(pairs, verdict) for verdict in VERDICTS}
        self.groups = {column: _by_value(pairs, column) for column in by}
        self.worse = [each for each in pairs if each.before.verdict == SUPPORTED]
        self.worse = [each for each in self.worse if each.after.verdict != SUPPORTED]

    def as_dict(self) -> dict[str, Any]:
        return {
            "paired_by": self.key,
            "only_before": self.only_before,
            "only_after": self.only_after,
            "verdicts": {verdict: each._asdict() for verdict, each in self.changes.items()},
            "by": {
                column: {value: each._asdict() for value, each in own.items()}
                for column, own in self.groups.items()
            },
            "worse": [
                {self.key: new.columns[self.key], "verdict": new.verdict, "failing": new.failing}
                for _, new in self.worse
            ],
        }


def _by_value(pairs: Sequence[Pair], column: str) -> dict[str, Change]:
    """The change in supported answers. Values that differ in case or spacing alone are one."""
    names = {name: name_key(name) for pair in pairs for each in pair for name in each.columns}
    wanted = [name for name, key in names.items() if key == name_key(column)]
    if not wanted:
        raise InputError(f"No result has the column {column!r}. They have {excerpt([*names])}.")
    groups, titles = defaultdict[str, list[Pair]](list), dict[str, str]()
    for pair in pairs:
        old, new = (_value(each, wanted) for each in pair)
        is_changed = old and new and category(old) != category(new)
        title = f"{old} → {new}" if is_changed else old or new or _NO_VALUE
        groups[titles.setdefault(category(title), title)].append(pair)
    return {title: Change.of(groups[title], SUPPORTED) for title in sorted(groups)}


def _value(answer: Answer, names: Sequence[str]) -> str:
    values = (answer.columns.get(name) for name in names)
    return next((str(each).strip() for each in values if each is not None), "")
