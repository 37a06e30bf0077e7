"""Which classes a training file asks for."""

from collections import Counter
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Optional

from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.common.notices import warn
from allennlp_coverage.rows.labels import (
    LABELS,
    MAX_LABELS,
    NON_ENTAILMENT,
    TWO_LABELS,
    USUAL_NUMBERS,
    label_key,
)
from allennlp_coverage.tables.records import Record
from allennlp_coverage.tables.values import plain, whole_number

# A class with a smaller share of the rows may be a slip.
_RARE = 0.01
# What R, pandas, databases and spreadsheets write for a missing value.
_GAPS = {"na", "nan", "n/a", "#n/a", "<na>", "null"}


class FoundLabels:
    """The labels of some records, each by its `label_key`."""

    def __init__(self, meanings: Mapping[str, Optional[str]]) -> None:
        """`meanings` are those of a reader for inference."""
        self._meanings = meanings
        self.counts: Counter[str] = Counter()
        self._firsts: dict[str, tuple[str, str]] = {}

    def count(self, records: Iterable[Record]) -> None:
        """Stops once labels that are spelled out show the three of inference."""
        for where, values, _ in records:
            if not (key := label_key(label := values.get("label"))):
                continue
            self.counts[key] += 1
            if key not in self._firsts:
                self._firsts[key] = _name(label, key), where
                if len(self._firsts) > MAX_LABELS:
                    raise InputError(
                        f"{where}: the labels have over {MAX_LABELS} different values, which is "
                        f"the limit: {excerpt(self._names(self.counts))}. Is the column the right "
                        "one? The reader's `columns` option names another."
                    )
                if set(LABELS) <= self.counts.keys():
                    return

    def choose(self) -> Optional[list[str]]:
        """None for the three labels of inference. Their reader refuses a stray label among them."""
        keys = set(self.counts)
        if "-1" in keys and keys & USUAL_NUMBERS.keys() and keys - {"-1"} < USUAL_NUMBERS.keys():
            return None  # It may be a class.
        if not any((whole_number(key) or 0) < -1 for key in keys):
            keys.discard("-1")  # Hugging Face's mark of a row without a label.
        keys -= {key for key in keys - {"-1"} if self._meanings.get(key, "") is None}
        if not (others := keys - self._meanings.keys()):
            meant = {self._meanings[key] for key in keys}
            return list(TWO_LABELS) if NON_ENTAILMENT in meant <= set(TWO_LABELS) else None
        if self._is_inference(keys, others):
            return None

        for key in sorted(others & _GAPS):
            name, where = self._firsts[key]
            raise InputError(
                f"{where}: the label {name!r} may be a class, or mark a row without one. List the "
                f"classes in the option `labels`, or give reader={{label_map: {{{name!r}: '-'}}}}."
            )
        numbers = {key for key in keys if whole_number(key) is not None}
        rare = {key for key in keys if self.counts[key] < max(2, _RARE * self.counts.total())}
        names = self._names(sorted(keys, key=lambda key: (whole_number(key) or 0, key)))
        words = keys - numbers
        if len(keys) < 2 or (numbers and words and min(numbers, words, key=len) <= rare):
            stray = min(keys, key=self.counts.__getitem__)
            raise InputError(
                f"{self._firsts[stray][1]}: the labels {excerpt(names, 600)} seem to be no set of "
                "classes. If they are, list two or more in the option `labels`."
            )
        if rare and len(rare) < len(keys):
            name, where = self._firsts[first := min(rare, key=self.counts.__getitem__)]
            for near in get_close_matches(first, words - rare, n=1, cutoff=0.75):
                if not any(map(str.isdigit, first)):
                    raise InputError(
                        f"{where}: the rare label {excerpt(name)} may be a slip for "
                        f"{excerpt(self._firsts[near][0])}. Mend it, or if it is a class, list the "
                        f"classes in the option `labels`: {excerpt(names, 600)}."
                    )
            warn(
                f"{where}: the label {excerpt(name)} becomes a class, though only "
                f"{self.counts[first]:,} of {self.counts.total():,} rows have it. Is it a slip?"
            )
        return names

    def _is_inference(self, keys: set[str], others: set[str]) -> bool:
        """`neutral`, a letter or a number alone may as well belong to another task."""
        known = (keys - others) | (keys & USUAL_NUMBERS.keys())
        others = keys - known
        numbers = sorted(n for key in keys if (n := whole_number(key)) is not None)
        is_scale = len(numbers) == len(keys) == numbers[-1] - numbers[0] + 1 if numbers else False
        are_rare = sum(self.counts[key] for key in others) < _RARE * self.counts.total()
        return (
            bool(known - {"neutral", "e", "n", "c", "0", "1", "2", "-1"})
            or ({"e", "n", "c"} <= known and len(others) < 3)
            or ({"0", "1", "2"} <= known and (are_rare or not is_scale))
        )

    def _names(self, keys: Iterable[str]) -> list[str]:
        return [self._firsts[key][0] for key in keys]


def _name(label: object, key: str) -> str:
    """A class is named as the file first writes it."""
    return (
        key
        if whole_number(key) is not None
        else " ".join(str(plain(label)).strip("[]'\" ").split())
    )
