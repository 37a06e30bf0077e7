"""The labels of pairs: how files spell them, and which classes a training file asks for."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, Optional

from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.tables.columns import name_key
from allennlp_coverage.tables.records import Record
from allennlp_coverage.tables.values import category, plain, whole_number

ENTAILMENT = "entailment"
LABELS = (ENTAILMENT, "neutral", "contradiction")

# The gold label of two-way sets. From a model of three labels, any answer but entailment is right.
NON_ENTAILMENT = "non-entailment"
NON_ENTAILMENT_ID = -2
TWO_LABELS = (ENTAILMENT, NON_ENTAILMENT)

# Hugging Face's order.
USUAL_NUMBERS = {str(number): label for number, label in enumerate(LABELS)}

MAX_LABELS = 200

# The vocabulary's namespace whose first entry is the commoner kind of training label.
KINDS_NAMESPACE, TWO_WAY = "kinds_of_labels", "two-way"

_SPELLINGS: dict[str, Optional[str]] = {
    **{spelled: label for label in LABELS for spelled in (label, label[0])},
    **dict.fromkeys(("nonentailment", "notentailment"), NON_ENTAILMENT),
    "": None,
}
_RELEVANT = ("1", "true", "yes", "relevant", ENTAILMENT)
_IRRELEVANT = "0 false no irrelevant notrelevant nonentailment notentailment".split()
_BETWEEN_LETTERS = re.compile(r"(?<=[^\W\d])[\s_-]+(?=[^\W\d])")
# A class with a smaller share of the rows may be a slip.
_RARE = 0.01
# The class that was meant has at least so many times the rows of a slip.
_FAR_COMMONER = 3
# What R, pandas, databases and spreadsheets write for a missing value.
_GAPS = {"na", "nan", "n/a", "#n/a", "<na>", "null"}


def label_key(value: object) -> str:
    """One text for all ways to write a label, such as `1`, `"1.0"` and `[1]`."""
    return _key(category(value))


@lru_cache(maxsize=1024)
def _key(text: str) -> str:
    text = text.strip("[]'\" ")
    if (number := whole_number(text)) is not None:
        return str(number)
    text = text.removesuffix(".")
    key = name_key(text)
    # Elsewhere than between letters, a hyphen may be all that tells "C-" from "C".
    return key if len(key) != 1 and key in _SPELLINGS else _BETWEEN_LETTERS.sub("", text)


def label_name(value: object) -> str:
    """A label as its file writes it, without a list's brackets or a whole number's decimals."""
    if whole_number(key := label_key(value)) is not None:
        return key
    return " ".join(str(plain(value)).strip("[]'\" ").split())


def is_word(key: str) -> bool:
    """Unlike a number, a letter or a truth value, such a label means the same in every file."""
    return len(key) > 1 and whole_number(key) is None and key not in ("true", "false", "yes", "no")


def classes_of(labels: Optional[Sequence[object]]) -> tuple[str, ...]:
    """A model's classes for the option `labels`. Those of inference get their usual spelling."""
    if labels is None:
        return LABELS
    listed = labels if isinstance(labels, (list, tuple)) else []
    # AllenNLP reads the text "None" as null, which `str` undoes.
    names = [" ".join(str(each).split()) for each in listed]
    keys = set(map(label_key, names))
    if "" in keys or not 2 <= len(keys) == len(names) <= MAX_LABELS:
        raise InputError(
            f"labels must be a list of 2 to {MAX_LABELS} different names, not {labels!r}."
        )
    usual = tuple(_SPELLINGS.get(label_key(name)) or name for name in names)
    return usual if is_inference(usual) else tuple(names)


def is_inference(classes: Sequence[str]) -> bool:
    return sorted(classes) in (sorted(LABELS), sorted(TWO_LABELS))


def is_relevant(label: object) -> bool:
    """In ranking, whether the label says that a row answers its question."""
    return label_key(label) in _RELEVANT


def relevance_meanings(classes: Sequence[str]) -> dict[str, str]:
    """The class for each way to write a label of ranking. It is empty if they cannot rank."""
    pair = sorted(TWO_LABELS if is_inference(classes) else classes, key=is_relevant)
    if list(map(is_relevant, pair)) != [False, True]:
        return {}
    return dict.fromkeys(_IRRELEVANT, pair[0]) | dict.fromkeys(_RELEVANT, pair[1])


def label_meanings(
    numeric_labels: Sequence[str] = (),
    label_map: Optional[Mapping[Any, Any]] = None,
    classes: Sequence[str] = LABELS,
) -> dict[str, Optional[str]]:
    """By `label_key`, each allowed label's meaning, or None for the marks of having no label."""
    names = _SPELLINGS if is_inference(classes) else {"": None} | {label_key(c): c for c in classes}
    meanings = {"-1": None} | names
    for option, given in (("numeric_labels", numeric_labels), ("label_map", label_map or {})):
        kind, form = (Mapping, "an object") if option == "label_map" else ((list, tuple), "a list")
        pairs = list(given.items() if isinstance(given, Mapping) else enumerate(given))
        if "none" in names:  # AllenNLP has read that name as null.
            pairs = [(written, str(to)) for written, to in pairs]
        if not isinstance(given, kind) or any(label_key(to) not in names for _, to in pairs):
            known = ", ".join(dict.fromkeys(filter(None, names.values())))
            raise InputError(
                f"{option} must be {form} drawn from {known} and '-' for no label, not {given!r}. "
                "The option `labels` names other classes."
            )
        meanings |= {label_key(written): names[label_key(to)] for written, to in pairs}
    return meanings


def count_kind(label: Optional[str], counter: dict[str, dict[str, int]]) -> None:
    if label not in (None, ENTAILMENT):
        counter[KINDS_NAMESPACE][TWO_WAY if label == NON_ENTAILMENT else "three-way"] += 1


class FoundLabels:
    """The labels of some records, each by its `label_key`."""

    def __init__(self, meanings: Mapping[str, Optional[str]], records: Iterable[Record]) -> None:
        """
        `meanings` are those of a reader for inference. Counting stops once labels that are spelled
        out show its three.
        """
        self._meanings = meanings
        self.counts: Counter[str] = Counter()
        self._firsts: dict[str, tuple[str, str]] = {}
        for where, values, _ in records:
            key = label_key(values.get("label"))
            if not key:
                continue
            self.counts[key] += 1
            if key not in self._firsts:
                # A class is named as the file first writes it.
                self._firsts[key] = label_name(values["label"]), where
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
        others = keys - self._meanings.keys()
        if not others:
            meant = {self._meanings[key] for key in keys}
            is_two_way = NON_ENTAILMENT in meant and meant <= set(TWO_LABELS)
            return list(TWO_LABELS) if is_two_way else None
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
        self._refuse_slips(keys, rare, names)
        return names

    def _refuse_slips(self, keys: set[str], rare: set[str], names: list[str]) -> None:
        """A label that is spelt almost like a far commoner one, or that hardly any row has."""
        advice = (
            "Mend it, or if it is a class, list the classes in the option `labels`: "
            f"{excerpt(names, 6000)}."
        )
        rarest_first = sorted(keys, key=lambda key: (self.counts[key], key))
        for key in rarest_first:
            if near := self._meant_by(key, keys - rare, key in rare):
                name, where = self._firsts[key]
                raise InputError(
                    f"{where}: the label {excerpt(name)} may be a slip for "
                    f"{excerpt(self._firsts[near][0])}. {advice}"
                )
        fewest, most = self.counts[rarest_first[0]], self.counts[rarest_first[-1]]
        # Among many classes, each has a small share.
        share = min(_RARE, 10 * _RARE / len(keys))
        is_rare = fewest < max(2, share * self.counts.total()) and most >= _FAR_COMMONER * fewest
        # Of two classes neither is a slip, since the other could not stand alone.
        if is_rare and len(keys) > 2:
            name, where = self._firsts[rarest_first[0]]
            raise InputError(
                f"{where}: the label {excerpt(name)} may be a slip, since only {fewest:,} of "
                f"{self.counts.total():,} rows have it. {advice}"
            )

    def _meant_by(self, key: str, common: set[str], is_rare: bool) -> Optional[str]:
        """A label that is not rare must be within a letter, and no opposite such as "atypical"."""
        if any(map(str.isdigit, key)):
            return None
        if is_rare:
            return next(iter(get_close_matches(key, common, n=1, cutoff=0.75)), None)
        for other in get_close_matches(key, common - {key}, cutoff=0.85):
            is_prefixed = key.endswith(other) or other.endswith(key)
            is_far_commoner = self.counts[other] >= _FAR_COMMONER * self.counts[key]
            if is_far_commoner and abs(len(key) - len(other)) <= 1 and not is_prefixed:
                return other
        return None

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
