"""How the share of each verdict has changed between two runs, which docs/compare.md describes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple, Optional

import numpy

from allennlp_coverage.checking.comparing.pairing import Answer, Pair, paired
from allennlp_coverage.checking.output.keys import SUPPORTED, TEXT_VERDICTS
from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.scoring.intervals import cluster_numbers, compare
from allennlp_coverage.tables.columns import name_key
from allennlp_coverage.tables.values import category

_NO_VALUE = "(none)"


class Change(NamedTuple):
    """The change in the share of one verdict among some paired answers."""

    answers: int
    before: float
    after: float
    change: float
    # The ends of its interval. They are None if the questions are too few to give one.
    low: Optional[float]
    high: Optional[float]

    @classmethod
    def of(cls, pairs: Sequence[Pair], verdict: str) -> "Change":
        """How the share of the answers with this `verdict` changes over the `pairs`."""
        # Each run is like a model with one seed. Shape of each: (1, num_pairs)
        before = numpy.array([[pair.before.verdict == verdict for pair in pairs]], float)
        after = numpy.array([[pair.after.verdict == verdict for pair in pairs]], float)
        # Answers to one question are not independent, so they count as one cluster.
        clusters = cluster_numbers(pair.before.question or pair.before.id for pair in pairs)
        change, low, high, _ = compare(after, before, clusters)
        return cls(len(pairs), float(before.mean()), float(after.mean()), change, low, high)

    @property
    def is_clear_loss(self) -> bool:
        return self.high is not None and self.high < 0

    @property
    def is_clear_gain(self) -> bool:
        return self.low is not None and self.low > 0


class Comparison:
    """
    The changes between the answers of two runs: in all, and for each value of the columns `by`.

    Every share is of all paired answers, so a refusal or an error never counts as supported.

    `before` and `after` are the answers of the earlier run and of the later one.
    """

    def __init__(
        self, before: Sequence[Answer], after: Sequence[Answer], by: Sequence[str] = ()
    ) -> None:
        # The key is "id" or "question".
        self.key, pairs = paired(before, after)
        # How many answers have no partner.
        self.only_before = len(before) - len(pairs)
        self.only_after = len(after) - len(pairs)
        self.changes = {verdict: Change.of(pairs, verdict) for verdict in TEXT_VERDICTS}
        self.groups = {column: _by_value(pairs, column) for column in by}
        self.worse = [
            pair
            for pair in pairs
            if pair.before.verdict == SUPPORTED and pair.after.verdict != SUPPORTED
        ]

    def as_dict(self) -> dict[str, Any]:
        """The content of `--summary-file`."""
        return {
            "paired_by": self.key,
            "only_before": self.only_before,
            "only_after": self.only_after,
            "verdicts": {verdict: change._asdict() for verdict, change in self.changes.items()},
            "by": {
                column: {value: change._asdict() for value, change in by_value.items()}
                for column, by_value in self.groups.items()
            },
            "worse": [
                {self.key: new.columns[self.key], "verdict": new.verdict, "failing": new.failing}
                for _, new in self.worse
            ],
        }


def _by_value(pairs: Sequence[Pair], column: str) -> dict[str, Change]:
    """
    The change in supported answers, for each value of a column.

    Values that differ only in case or spacing are one group, under the spelling that came first.
    """
    names = _spellings_of(column, pairs)
    titles: dict[str, str] = {}
    groups: dict[str, list[Pair]] = defaultdict(list)
    for pair in pairs:
        title = _title(_value(pair.before, names), _value(pair.after, names))
        first_spelling = titles.setdefault(category(title), title)
        groups[first_spelling].append(pair)
    return {title: Change.of(groups[title], SUPPORTED) for title in sorted(groups)}


def _spellings_of(column: str, pairs: Sequence[Pair]) -> list[str]:
    """The names under which the results have a column, such as `topic` and `Topic`."""
    names = dict.fromkeys(name for pair in pairs for answer in pair for name in answer.columns)
    spellings = [name for name in names if name_key(name) == name_key(column)]
    if not spellings:
        raise InputError(f"No result has the column {column!r}. They have {excerpt(list(names))}.")
    return spellings


def _title(old: str, new: str) -> str:
    """The title of a pair's group, from its values in the two runs."""
    if old and new and category(old) != category(new):
        return f"{old} → {new}"
    return old or new or _NO_VALUE


def _value(answer: Answer, names: Sequence[str]) -> str:
    """An answer's value in the first of these columns that it has."""
    for name in names:
        value = answer.columns.get(name)
        if value is not None:
            return str(value).strip()
    return ""
