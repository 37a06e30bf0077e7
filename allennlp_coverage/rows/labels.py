"""The labels of pairs: how files spell them, and what each spelling means."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, Optional

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.tables.columns import name_key
from allennlp_coverage.tables.values import category, plain, whole_number

ENTAILMENT = "entailment"
LABELS = (ENTAILMENT, "neutral", "contradiction")

# The gold label of two-way sets. From a model of three labels, any answer but entailment is right.
NON_ENTAILMENT = "non-entailment"
# Its number in a model of three labels, which has no output for it.
NON_ENTAILMENT_ID = -2
TWO_LABELS = (ENTAILMENT, NON_ENTAILMENT)

# Hugging Face's order.
USUAL_NUMBERS = {str(number): label for number, label in enumerate(LABELS)}

MAX_LABELS = 200

# The vocabulary's namespace whose first entry is the commoner kind of training label.
KINDS_NAMESPACE = "kinds_of_labels"
TWO_WAY = "two-way"

# The labels of inference, by `label_key`. An empty key marks a row without a label.
_SPELLINGS: dict[str, Optional[str]] = {
    "entailment": ENTAILMENT,
    "e": ENTAILMENT,
    "neutral": "neutral",
    "n": "neutral",
    "contradiction": "contradiction",
    "c": "contradiction",
    "nonentailment": NON_ENTAILMENT,
    "notentailment": NON_ENTAILMENT,
    "": None,
}
_RELEVANT = ("1", "true", "yes", "relevant", ENTAILMENT)
_IRRELEVANT = "0 false no irrelevant notrelevant nonentailment notentailment".split()
_BETWEEN_LETTERS = re.compile(r"(?<=[^\W\d])[\s_-]+(?=[^\W\d])")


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
    if key in _SPELLINGS and len(key) != 1:
        return key
    # In any other label, a hyphen is dropped only between letters: "C-" is not "C".
    return _BETWEEN_LETTERS.sub("", text)


def label_name(value: object) -> str:
    """A label as its file writes it, without a list's brackets or a whole number's decimals."""
    if whole_number(key := label_key(value)) is not None:
        return key
    return " ".join(str(plain(value)).strip("[]'\" ").split())


def is_word(key: str) -> bool:
    """Whether a label means the same in every file, unlike a number, a letter or a truth value."""
    return len(key) > 1 and whole_number(key) is None and key not in ("true", "false", "yes", "no")


def classes_of(labels: Optional[Sequence[object]]) -> tuple[str, ...]:
    """A model's classes for the option `labels`. Those of inference get their usual spelling."""
    if labels is None:
        return LABELS
    listed = labels if isinstance(labels, (list, tuple)) else []
    # AllenNLP reads the text "None" as null, which `str` undoes.
    names = [" ".join(str(each).split()) for each in listed]
    keys = set(map(label_key, names))
    has_repeats = len(keys) < len(names)
    if "" in keys or has_repeats or not 2 <= len(names) <= MAX_LABELS:
        raise InputError(
            f"labels must be a list of 2 to {MAX_LABELS} different names, not {labels!r}."
        )
    usual = tuple(_SPELLINGS.get(label_key(name)) or name for name in names)
    return usual if is_inference(usual) else tuple(names)


def is_inference(classes: Sequence[str]) -> bool:
    """Whether the classes are the three or the two of inference, in any order."""
    return sorted(classes) in (sorted(LABELS), sorted(TWO_LABELS))


def is_relevant(label: object) -> bool:
    """In ranking, whether the label says that a row answers its question."""
    return label_key(label) in _RELEVANT


def relevance_meanings(classes: Sequence[str]) -> dict[str, str]:
    """
    The class for each way to write a label of ranking.

    It is empty unless the classes are those of inference, or one relevant and one irrelevant class.
    """
    if is_inference(classes):
        classes = TWO_LABELS
    relevant = [label for label in classes if is_relevant(label)]
    irrelevant = [label for label in classes if not is_relevant(label)]
    if len(relevant) != 1 or len(irrelevant) != 1:
        return {}
    return dict.fromkeys(_IRRELEVANT, irrelevant[0]) | dict.fromkeys(_RELEVANT, relevant[0])


def label_meanings(
    numeric_labels: Sequence[str] = (),
    label_map: Optional[Mapping[Any, Any]] = None,
    classes: Sequence[str] = LABELS,
) -> dict[str, Optional[str]]:
    """
    What each allowed label means, by its `label_key`: a class, or None for a row without a label.

    # Parameters

    numeric_labels : the classes that 0, 1, ... stand for.
    label_map : the class for further labels, or '-' for none. It outranks the `numeric_labels`.
    classes : the model's.
    """
    by_key = _SPELLINGS
    if not is_inference(classes):
        by_key = {"": None, **{label_key(label): label for label in classes}}

    label_map = label_map or {}
    numbered = mapped = None
    if isinstance(numeric_labels, (list, tuple)):
        numbered = _translated(enumerate(numeric_labels), by_key)
    if numbered is None:
        raise _bad_option("numeric_labels", "a list", numeric_labels, by_key)
    if isinstance(label_map, Mapping):
        mapped = _translated(label_map.items(), by_key)
    if mapped is None:
        raise _bad_option("label_map", "an object", label_map, by_key)
    return {"-1": None, **by_key, **numbered, **mapped}


def _translated(
    pairs: Iterable[tuple[object, object]], by_key: Mapping[str, Optional[str]]
) -> Optional[dict[str, Optional[str]]]:
    """The meanings that pairs of a written label and a class give. None if a class is unknown."""
    meanings = {}
    for written, meant in pairs:
        if "none" in by_key:  # AllenNLP has read that class's name as null.
            meant = str(meant)
        if label_key(meant) not in by_key:
            return None
        meanings[label_key(written)] = by_key[label_key(meant)]
    return meanings


def _bad_option(
    option: str, form: str, value: object, by_key: Mapping[str, Optional[str]]
) -> InputError:
    classes = dict.fromkeys(label for label in by_key.values() if label)
    return InputError(
        f"{option} must be {form} drawn from {', '.join(classes)} and '-' for no label, not "
        f"{value!r}. The option `labels` names other classes."
    )


def count_kind(label: Optional[str], counter: dict[str, dict[str, int]]) -> None:
    """
    Counts a training `label` as two-way or three-way, in the vocabulary's `counter`.

    Entailment belongs to both kinds, so it is not counted.
    """
    if label not in (None, ENTAILMENT):
        counter[KINDS_NAMESPACE][TWO_WAY if label == NON_ENTAILMENT else "three-way"] += 1
