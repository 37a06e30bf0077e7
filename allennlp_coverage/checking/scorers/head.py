"""The logistic model that makes a claim's support from its features, and the file that holds it."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.files import write_whole

FORMAT_VERSION = 1
BIAS = "bias"

Features = dict[str, float]


def terms(features: Features, names: Sequence[str]) -> list[float]:
    """The name `a*b` stands for the product of two features."""
    return [1.0 if n == BIAS else math.prod(features[each] for each in n.split("*")) for n in names]


@dataclass(frozen=True)
class Head:
    # The model whose answers it was fitted to.
    model: str
    weights: dict[str, float]
    threshold: float = 0.5

    def support(self, features: Features) -> float:
        """It is 0 without features, that is without evidence."""
        if not features:
            return 0.0
        values = terms(features, list(self.weights))
        score = sum(
            value * weight for value, weight in zip(values, self.weights.values(), strict=True)
        )
        return (1 + math.tanh(score / 2)) / 2

    def save(self, path: Path) -> None:
        write_whole(
            path, json.dumps({"checker_format": FORMAT_VERSION, **asdict(self)}, indent=1) + "\n"
        )

    @classmethod
    def read(cls, path: Path) -> "Head":
        try:
            stored = json.loads(path.read_bytes())
            if stored["checker_format"] == FORMAT_VERSION:
                weights = {name: float(each) for name, each in stored["weights"].items()}
                return cls(str(stored["model"]), weights, float(stored["threshold"]))
        except (ValueError, LookupError, TypeError, AttributeError):
            pass
        raise InputError(
            f"{path} is no checker of format {FORMAT_VERSION}. If a later release wrote it, "
            "upgrade allennlp-coverage."
        )
