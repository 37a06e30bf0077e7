"""The weights that training adds to a pretrained model, as a checker's file holds them."""

import io
from typing import NamedTuple
from zipfile import BadZipFile

import numpy

from allennlp_coverage.checking.scorers.trained.coverage import FEATURES
from allennlp_coverage.checking.scorers.trained.windows import ROLES
from allennlp_coverage.common.errors import InputError

_NAMES = "features"


class Adapter(NamedTuple):
    """All that training adds to a checker's base."""

    # The names of the coverage that the network takes, in their order.
    features: list[str]
    # By the names of `AdaptedDeberta`'s parameters.
    weights: dict[str, numpy.ndarray]

    @property
    def rank(self) -> int:
        return len(self.weights["pooler.down"])

    def with_features(self, features: list[str]) -> "Adapter":
        """The adapter for other coverage. A feature that is new to it starts without any effect."""
        weights = dict(self.weights)
        for name in ("early_coverage", "late_coverage"):
            columns = dict(zip([*ROLES, *self.features], weights[name].T, strict=True))
            zeros = numpy.zeros(len(weights[name]), numpy.float32)
            weights[name] = numpy.stack([columns.get(n, zeros) for n in [*ROLES, *features]], 1)
        return Adapter(features, weights)

    def packed(self) -> bytes:
        """The bytes of one of NumPy's archives, in half precision."""
        arrays = {name: each.astype(numpy.float16) for name, each in self.weights.items()}
        arrays[_NAMES] = numpy.array(self.features, str)
        numpy.savez(file := io.BytesIO(), **arrays)  # type: ignore[arg-type]
        return file.getvalue()

    @classmethod
    def unpack(cls, packed: bytes) -> "Adapter":
        """The adapter from the `packed` bytes that a checker's file holds."""
        try:
            arrays = dict(numpy.load(io.BytesIO(packed), allow_pickle=False))
            features = arrays.pop(_NAMES).tolist()
        except (BadZipFile, EOFError, KeyError, OSError, ValueError) as error:
            raise InputError(f"The checker's adapter is damaged: {error}") from None
        check_features(features)
        return cls(features, {name: each.astype(numpy.float32) for name, each in arrays.items()})


def check_features(features: list[str]) -> None:
    """Refuses a name that is none of a trained checker's features."""
    if unknown := [each for each in features if each not in FEATURES]:
        raise InputError(f"The feature {unknown[0]!r} is none of {', '.join(FEATURES)}.")
