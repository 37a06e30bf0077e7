"""The logistic model that makes a claim's support from its features, and the file that holds it."""

import base64
import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.files import write_whole

FORMAT_VERSION = 2
BIAS = "bias"

Features = dict[str, float]


def terms(features: Features, names: Sequence[str]) -> list[float]:
    """The value of each named term. The name `a*b` stands for the product of two features."""
    return [_term(features, name) for name in names]


def _term(features: Features, name: str) -> float:
    if name == BIAS:
        return 1.0
    return math.prod(features[factor] for factor in name.split("*"))


@dataclass(frozen=True)
class Head:
    """The weights of the features, with all else that a checker's file holds."""

    # The pretrained model that gives the features.
    model: str
    weights: dict[str, float]
    threshold: float = 0.5
    # The language of all texts, if a user has named one.
    language: str = ""
    # What training has added to the model, as `Adapter` packs it. Without it, the model is an
    # inference model that reads pairs.
    adapter: bytes = field(default=b"", repr=False)

    def support(self, features: Features) -> float:
        """The probability that a claim is supported. Without evidence, and so features, it is 0."""
        if not features:
            return 0.0
        values = terms(features, list(self.weights))
        score = sum(
            value * weight for value, weight in zip(values, self.weights.values(), strict=True)
        )
        return (1 + math.tanh(score / 2)) / 2

    def save(self, path: Path) -> None:
        """Writes the checker's file to `path`."""
        stored = {"checker_format": FORMAT_VERSION, **asdict(self)}
        stored["adapter"] = base64.b64encode(self.adapter).decode()
        write_whole(path, json.dumps(stored, indent=1) + "\n")

    @classmethod
    def read(cls, path: Path) -> "Head":
        """Reads a checker's file. One of format 1 has no language and no adapter."""
        try:
            stored = json.loads(path.read_bytes())
            if stored["checker_format"] in range(1, FORMAT_VERSION + 1):
                return cls(
                    str(stored["model"]),
                    {name: float(each) for name, each in stored["weights"].items()},
                    float(stored["threshold"]),
                    str(stored.get("language", "")),
                    base64.b64decode(stored.get("adapter", ""), validate=True),
                )
        except (ValueError, LookupError, TypeError, AttributeError):
            pass
        raise InputError(
            f"{path} is no checker of a format up to {FORMAT_VERSION}. If a later release wrote "
            "it, upgrade allennlp-coverage."
        )
