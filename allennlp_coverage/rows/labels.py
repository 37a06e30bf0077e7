"""The labels of pairs: their names, and the ways that files spell them."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, Optional

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.tables.columns import name_key
from allennlp_coverage.tables.values import category, whole_number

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
_BETWEEN_LETTERS = re.compile(r"(?<=[^\W\d])[\s_-]+(?=[^\W\d])")


def label_key(value: object) -> str:
    """One text for all ways to write a label, such as `1`, `"1.0"` and `[1]`."""
    return _key(category(value))


@lru_cache(maxsize=1024)
def _key(text: str) -> str:
    text = text.strip("[]'\" ")
    if (number := whole_number(text)) is not None:
        return str(number)
    key = name_key(text := text.removesuffix("."))
    # Elsewhere than between letters, a hyphen may be all that tells "C-" from "C".
    return key if len(key) != 1 and key in _SPELLINGS else _BETWEEN_LETTERS.sub("", text)


def is_word(key: str) -> bool:
    """Unlike a number, a letter or a truth value, such a label means the same in every file."""
    return len(key) > 1 and whole_number(key) is None and key not in ("true", "false", "yes", "no")


def classes_of(labels: Optional[Sequence[object]]) -> tuple[str, ...]:
    """A model's classes for the option `labels`. Those of inference get their usual spelling."""
    if labels is None:
        return LABELS
    # AllenNLP reads the text "None" as null, which `str` undoes.
    names = (
        [" ".join(str(each).split()) for each in labels]
        if isinstance(labels, (list, tuple))
        else []
    )
    keys = set(map(label_key, names))
    if "" in keys or not 2 <= len(keys) == len(names) <= MAX_LABELS:
        raise InputError(
            f"labels must be a list of 2 to {MAX_LABELS} different names, not {labels!r}."
        )
    usual = tuple(_SPELLINGS.get(label_key(name)) or name for name in names)
    return usual if is_inference(usual) else tuple(names)


def is_inference(classes: Sequence[str]) -> bool:
    return sorted(classes) in (sorted(LABELS), sorted(TWO_LABELS))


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
