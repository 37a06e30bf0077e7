"""The kinds of feature. To add one, subclass `Feature` and register it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Optional, TypeVar, cast

import torch
from torch.nn.functional import avg_pool1d, pad

from allennlp_coverage.features.matching import ScoredMatch
from allennlp_coverage.features.order import align
from allennlp_coverage.features.scaling import Scale
from allennlp_coverage.features.texts import Text, same_spellings
from allennlp_coverage.text.lexicon import RELATIONS

KINDS: dict[str, type["Feature"]] = {}

Kind = TypeVar("Kind", bound=type["Feature"])

_TWO_OR_MORE = re.compile("[2-9]|[1-9][0-9]+")


@dataclass(frozen=True)
class Feature(ABC):
    """
    A kind of feature, which gives one number for each word of a text.

    # Parameters

    ngram_size : the size of the n-grams that are matched. A name such as `value_2` sets it,
        unless the subclass sets `takes_ngrams` to false.
    """

    ngram_size: int = 1
    takes_ngrams: ClassVar[bool] = True

    @staticmethod
    def register(name: str) -> Callable[[Kind], Kind]:
        """
        Returns a decorator that registers a subclass.

        # Parameters

        name : the name that stands for the subclass in any list of `features`.
        """

        def add(kind: Kind) -> Kind:
            known = KINDS.get(name, kind)
            # A notebook's cell may be run again, and then defines its class anew.
            if (known.__module__, known.__qualname__) != (kind.__module__, kind.__qualname__):
                raise ValueError(f"The feature {name!r} is {known.__module__}.{known.__name__}.")
            KINDS[name] = kind
            return kind

        return add

    @abstractmethod
    def compute(self, text: Text, other: Text, match: ScoredMatch) -> torch.Tensor:
        """
        Returns a tensor of shape (batch_size, length), which may hold anything on padding.

        # Parameters

        text : the text whose words get the feature.
        other : the text that covers it.
        match : the best match in `other` for each word of `text`, or for the n-gram that starts
            at that word.
        """

    def fixed_scale(self, similarity: str) -> Optional[Scale]:
        """
        Returns the constants for `scaling="fixed"`, or None if the feature has no known range.

        # Parameters

        similarity : the measure in use, `dot` or `cosine`.
        """
        return Scale(center=0.0, gain=1.0)


@Feature.register("value")
class Value(Feature):
    """The paper's C, and C' over bigrams: the similarity of the best match."""

    def compute(self, text: Text, other: Text, match: ScoredMatch) -> torch.Tensor:
        return match.value

    def fixed_scale(self, similarity: str) -> Optional[Scale]:
        return Scale(center=0.8, gain=8.0) if similarity == "cosine" else None


@Feature.register("position")
class Position(Feature):
    """The paper's Q, and Q' over bigrams: where the best match starts, counted from 0."""

    def compute(self, text: Text, other: Text, match: ScoredMatch) -> torch.Tensor:
        return match.position

    def fixed_scale(self, similarity: str) -> Optional[Scale]:
        return None


@Feature.register("same_word")
class SameWord(Feature):
    """1 if the other text has a word of the same spelling, else 0."""

    takes_ngrams = False

    def compute(self, text: Text, other: Text, match: ScoredMatch) -> torch.Tensor:
        return same_spellings(text, other).any(dim=-1)

    def fixed_scale(self, similarity: str) -> Optional[Scale]:
        return Scale(center=0.5, gain=4.0)


@Feature.register("rare_match")
class RareMatch(SameWord):
    """`same_word`, divided by how often this text has the word."""

    def compute(self, text: Text, other: Text, match: ScoredMatch) -> torch.Tensor:
        # Shape: (batch_size, length, other_length)
        same = same_spellings(text, other).to(text.vectors.dtype)
        # How often this text has each word of the other. Shape: (batch_size, 1, other_length)
        counts = same.sum(dim=1, keepdim=True).clamp(min=1)
        return (same / counts).amax(dim=-1)


@Feature.register("nearby_matches")
class NearbyMatches(RareMatch):
    """The mean of `rare_match` over the words within `REACH` of this one."""

    REACH = 7

    def compute(self, text: Text, other: Text, match: ScoredMatch) -> torch.Tensor:
        rare_match = super().compute(text, other, match)
        # The mask is pooled too, so that the mean counts real words alone.
        # Shape: (batch_size, 2, length)
        rows = torch.stack([rare_match, text.mask], dim=1)
        means = avg_pool1d(pad(rows, (self.REACH, self.REACH)), 2 * self.REACH + 1, stride=1)
        mean_match, real_share = means[:, 0], means[:, 1]
        return mean_match / real_share.clamp(min=1e-6)

    def fixed_scale(self, similarity: str) -> Optional[Scale]:
        return Scale(center=0.25, gain=6.0)


@Feature.register("left_neighbour")
class LeftNeighbour(Feature):
    """The similarity of the word before this one to the word before its match."""

    takes_ngrams = False

    def compute(self, text: Text, other: Text, match: ScoredMatch) -> torch.Tensor:
        return align(text, other, match).left

    def fixed_scale(self, similarity: str) -> Optional[Scale]:
        return Scale(center=0.5, gain=4.0) if similarity == "cosine" else None


@Feature.register("right_neighbour")
class RightNeighbour(LeftNeighbour):
    """The similarity of the word after this one to the word after its match."""

    def compute(self, text: Text, other: Text, match: ScoredMatch) -> torch.Tensor:
        return align(text, other, match).right


@Feature.register("step")
class Step(Feature):
    """
    The position of this word's match minus that of the previous word's, within ±`LIMIT`.

    It is 1 throughout a run of words that is copied from the other text.
    """

    takes_ngrams = False
    LIMIT = 4

    def compute(self, text: Text, other: Text, match: ScoredMatch) -> torch.Tensor:
        positions = pad(align(text, other, match).position, (1, 0), value=-1)
        steps = positions[:, 1:] - positions[:, :-1]  # ONNX has no `diff`.
        return steps.clamp(-self.LIMIT, self.LIMIT)

    def fixed_scale(self, similarity: str) -> Optional[Scale]:
        return Scale(center=1.0, gain=0.5)


@dataclass(frozen=True)
class Relation(Feature):
    """Typed coverage: 1 if the word has this relation to one of the other text, else 0."""

    takes_ngrams = False
    name: str = RELATIONS[0]

    def compute(self, text: Text, other: Text, match: ScoredMatch) -> torch.Tensor:
        return cast(torch.Tensor, text.relations)[:, :, RELATIONS.index(self.name)]

    def fixed_scale(self, similarity: str) -> Optional[Scale]:
        return Scale(center=0.0, gain=4.0)


def parse_features(names: Sequence[str]) -> list[Feature]:
    """The features with these names: a kind, then `_n` for n-grams, as in `value_2`."""
    if isinstance(names, str) or not names:
        raise ValueError(f"features must be a list of one or more names, not {names!r}.")
    features = [_parse_feature(name) for name in names]
    for name, feature in zip(names, features, strict=True):
        if features.count(feature) > 1:
            raise ValueError(f"features lists {name!r} twice.")
    return features


def _parse_feature(name: str) -> Feature:
    if name in KINDS:
        return KINDS[name]()
    if name in RELATIONS:
        return Relation(name=name)
    ngram_kinds = [kind for kind in KINDS if KINDS[kind].takes_ngrams]
    kind, _, size = str(name).rpartition("_")
    if kind in ngram_kinds and _TWO_OR_MORE.fullmatch(size):
        return KINDS[kind](int(size))
    choices = [*KINDS, *RELATIONS, *(f"{kind}_N" for kind in ngram_kinds)]
    raise ValueError(
        f"Unknown feature {name!r}. Choose from {', '.join(choices)}, "
        "where N is an n-gram size of 2 or more. For a feature of your own, import its package, or "
        "name that with --include-package."
    )
