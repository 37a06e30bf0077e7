"""Tells from the labels of a training file which classes its model needs."""

from collections import Counter
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import NamedTuple, Optional

from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.rows.labels import (
    LABELS,
    MAX_LABELS,
    NON_ENTAILMENT,
    TWO_LABELS,
    USUAL_NUMBERS,
    label_key,
    label_name,
)
from allennlp_coverage.tables.records import Record
from allennlp_coverage.tables.values import whole_number

# A class with a smaller share of the rows may be a slip.
_RARE = 0.01
# The class that was meant has at least so many times the rows of a slip.
_FAR_COMMONER = 3
# What R, pandas, databases and spreadsheets write for a missing value.
_GAPS = {"na", "nan", "n/a", "#n/a", "<na>", "null"}
# Labels of inference that other tasks use too.
_INCONCLUSIVE = {"neutral", "e", "n", "c", "0", "1", "2", "-1"}


class _FirstUse(NamedTuple):
    """How and where a file first writes a label. That spelling becomes the name of its class."""

    name: str
    where: str


class FoundLabels:
    """
    Counts the labels of some records, each by its `label_key`. Counting stops early if the three
    labels of inference all occur in words.

    # Parameters

    meanings : the `label_meanings` of a reader for inference.
    records : those of the training data.
    """

    def __init__(self, meanings: Mapping[str, Optional[str]], records: Iterable[Record]) -> None:
        self._meanings = meanings
        self.counts: Counter[str] = Counter()
        self._firsts: dict[str, _FirstUse] = {}
        for where, values, _ in records:
            key = label_key(values.get("label"))
            if not key:
                continue
            self.counts[key] += 1
            if key in self._firsts:
                continue
            self._firsts[key] = _FirstUse(label_name(values["label"]), where)
            if len(self._firsts) > MAX_LABELS:
                raise InputError(
                    f"{where}: the labels have over {MAX_LABELS} different values, which is "
                    f"the limit: {excerpt(self._names(self.counts))}. Is the column the right "
                    "one? The reader's `columns` option names another."
                )
            if set(LABELS) <= self.counts.keys():
                return

    def choose(self) -> Optional[list[str]]:
        """
        The classes that a model needs, or None for the three labels of inference.

        It is also None if those have a stray label among them, which their reader then refuses.
        """
        others = self.counts.keys() - {"-1"}
        if "-1" in self.counts and others and others < USUAL_NUMBERS.keys():
            return None  # As in -1, 0 and 1. The reader says that -1 may be a class.

        keys = self._class_keys()
        if keys <= self._meanings.keys():
            meant = {self._meanings[key] for key in keys}
            is_two_way = NON_ENTAILMENT in meant and meant <= set(TWO_LABELS)
            return list(TWO_LABELS) if is_two_way else None
        if self._are_of_inference(keys):
            return None

        names = self._names(sorted(keys, key=lambda key: (whole_number(key) or 0, key)))
        rare = {key for key in keys if self._is_rarer_than(_RARE, key)}
        self._refuse_gaps(keys - self._meanings.keys())
        self._refuse_unless_classes(keys, rare, names)
        advice = (
            "Mend it, or if it is a class, list the classes in the option `labels`: "
            f"{excerpt(names, 6000)}."
        )
        self._refuse_misspelt(keys, rare, advice)
        self._refuse_rarest(keys, advice)
        return names

    def _class_keys(self) -> set[str]:
        """The labels, without those that mark a row as having none."""
        marks = {key for key, meaning in self._meanings.items() if meaning is None}
        # Hugging Face marks a row without a label by -1. Beside -2, it is a point on a scale.
        is_scale = any((whole_number(key) or 0) < -1 for key in self.counts)
        if is_scale:
            marks.discard("-1")
        else:
            marks.add("-1")
        return self.counts.keys() - marks

    def _are_of_inference(self, keys: set[str]) -> bool:
        """Whether labels, some of which are unknown, are those of inference with a few strays."""
        known = keys & {*self._meanings, *USUAL_NUMBERS}
        strays = keys - known
        if known - _INCONCLUSIVE:
            return True
        if {"e", "n", "c"} <= known and len(strays) < 3:
            return True
        if USUAL_NUMBERS.keys() <= known:
            are_rare = sum(self.counts[key] for key in strays) < _RARE * self.counts.total()
            return are_rare or not _are_consecutive_numbers(keys)
        return False

    def _refuse_gaps(self, keys: set[str]) -> None:
        if gaps := keys & _GAPS:
            name, where = self._firsts[min(gaps)]
            raise InputError(
                f"{where}: the label {name!r} may be a class, or mark a row without one. List the "
                f"classes in the option `labels`, or give reader={{label_map: {{{name!r}: '-'}}}}."
            )

    def _refuse_unless_classes(self, keys: set[str], rare: set[str], names: list[str]) -> None:
        """Refuses a single label, and a few rare words among numbers or numbers among words."""
        numbers = {key for key in keys if whole_number(key) is not None}
        words = keys - numbers
        minority = min(numbers, words, key=len)
        if len(keys) < 2 or (minority and minority <= rare):
            rarest = min(keys, key=self.counts.__getitem__)
            raise InputError(
                f"{self._firsts[rarest].where}: the labels {excerpt(names, 600)} seem to be no set "
                "of classes. If they are, list two or more in the option `labels`."
            )

    def _refuse_misspelt(self, keys: set[str], rare: set[str], advice: str) -> None:
        """Refuses a label that is spelt almost like a far commoner one."""
        for key in self._rarest_first(keys):
            if meant := self._meant_by(key, keys - rare, key in rare):
                name, where = self._firsts[key]
                raise InputError(
                    f"{where}: the label {excerpt(name)} may be a slip for "
                    f"{excerpt(self._firsts[meant].name)}. {advice}"
                )

    def _refuse_rarest(self, keys: set[str], advice: str) -> None:
        """Refuses a label that hardly any row has."""
        if len(keys) == 2:  # Neither is a slip, since the other could not stand alone.
            return
        rarest, *_, commonest = self._rarest_first(keys)
        # Among more than ten classes, each has a smaller share.
        share = min(_RARE, 10 * _RARE / len(keys))
        if self._is_rarer_than(share, rarest) and self._is_far_commoner(commonest, rarest):
            name, where = self._firsts[rarest]
            raise InputError(
                f"{where}: the label {excerpt(name)} may be a slip, since only "
                f"{self.counts[rarest]:,} of {self.counts.total():,} rows have it. {advice}"
            )

    def _meant_by(self, key: str, common: set[str], is_rare: bool) -> Optional[str]:
        """
        The `common` label for which this one may be a slip, if there is one.

        Unless it is rare, the two must be very alike, and no opposites as "atypical" and "typical".
        """
        if any(map(str.isdigit, key)):
            return None
        if is_rare:
            matches = get_close_matches(key, common, n=1, cutoff=0.75)
            return matches[0] if matches else None
        for other in get_close_matches(key, common - {key}, cutoff=0.85):
            is_prefixed = key.endswith(other) or other.endswith(key)
            is_as_long = abs(len(key) - len(other)) <= 1
            if self._is_far_commoner(other, key) and is_as_long and not is_prefixed:
                return other
        return None

    def _is_rarer_than(self, share: float, key: str) -> bool:
        """Whether the label has less than this share of the rows, or only one row."""
        return self.counts[key] < max(2, share * self.counts.total())

    def _is_far_commoner(self, key: str, other: str) -> bool:
        return self.counts[key] >= _FAR_COMMONER * self.counts[other]

    def _rarest_first(self, keys: set[str]) -> list[str]:
        return sorted(keys, key=lambda key: (self.counts[key], key))

    def _names(self, keys: Iterable[str]) -> list[str]:
        return [self._firsts[key].name for key in keys]


def _are_consecutive_numbers(keys: set[str]) -> bool:
    """Whether the labels are a scale without gaps, such as 0 to 4."""
    numbers = [number for key in keys if (number := whole_number(key)) is not None]
    return len(numbers) == len(keys) and max(numbers) - min(numbers) + 1 == len(numbers)
