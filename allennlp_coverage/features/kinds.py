"""The kinds of feature. To add one, subclass `Feature` and list it in `KINDS`."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Optional

import torch

from allennlp_coverage.features.matching import Match
from allennlp_coverage.features.scaling import Scale
from allennlp_coverage.features.texts import Text


@dataclass(frozen=True)
class Feature(ABC):
    """One number for each word of a text."""

    ngram_size: int = 1
    takes_ngrams: ClassVar[bool] = True

    @abstractmethod
    def compute(self, text: Text, other: Text, match: Match) -> torch.Tensor:
        """
        The feature, of shape (batch_size, length); padded rows may hold anything.

        `match` is the best match in `other` for each of the text's n-grams of this size.
        """

    def fixed_scale(self, similarity: str) -> Optional[Scale]:
        """The constants for `scaling="fixed"`, or None if the feature has no known range."""
        return None


class Value(Feature):
    """The paper's C, and C' over bigrams: the similarity of the best match."""

    def compute(self, text: Text, other: Text, match: Match) -> torch.Tensor:
        return match.value

    def fixed_scale(self, similarity: str) -> Optional[Scale]:
        return Scale(center=0.8, gain=8.0) if similarity == "cosine" else None


class Position(Feature):
    """The paper's Q, and Q' over bigrams: where the best match starts, counted from 0."""

    def compute(self, text: Text, other: Text, match: Match) -> torch.Tensor:
        return match.position


class SameWord(Feature):
    """1 if the other text has a word of the same spelling, else 0."""

    takes_ngrams = False

    def compute(self, text: Text, other: Text, match: Match) -> torch.Tensor:
        if text.spellings is None or other.spellings is None:
            raise ValueError("The feature 'same_word' needs the `spellings` of both texts.")
        # Shape: (batch_size, length, other_length)
        same = text.spellings.unsqueeze(2) == other.spellings.unsqueeze(1)
        return (same & other.mask.unsqueeze(1)).any(dim=-1)

    def fixed_scale(self, similarity: str) -> Optional[Scale]:
        return Scale(center=0.5, gain=4.0)


KINDS: dict[str, type[Feature]] = {"value": Value, "position": Position, "same_word": SameWord}


def parse_features(names: Sequence[str]) -> list[Feature]:
    """The features with these names: a kind, then `_n` for n-grams, as in `value_2`."""
    if isinstance(names, str) or not names:
        raise ValueError(f"features must be a list of one or more names, not {names!r}.")
    features = [_parse_feature(name) for name in names]
    for name, feature in zip(names, features, strict=True):
        size = feature.ngram_size
        if features.count(feature) > 1:
            raise ValueError(f"features lists {name!r} twice.")
        if size > 1 and Value(size) not in features:
            raise ValueError(
                f"The feature {name!r} needs 'value_{size}' too: only values carry gradients, "
                "so the n-gram convolution would never learn."
            )
    return features


def _parse_feature(name: str) -> Feature:
    if name in KINDS:
        return KINDS[name]()
    kind, _, size = str(name).rpartition("_")
    if kind in KINDS and KINDS[kind].takes_ngrams and re.fullmatch("[2-9]|[1-9][0-9]+", size):
        return KINDS[kind](int(size))
    with_ngrams = [f"{known}_N" for known in KINDS if KINDS[known].takes_ngrams]
    raise ValueError(
        f"Unknown feature {name!r}. Choose from {', '.join([*KINDS, *with_ngrams])}, "
        "where N is an n-gram size of 2 or more."
    )
