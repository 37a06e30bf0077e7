"""Width checks whose errors give the right number, coverage features included."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from allennlp.common.checks import ConfigurationError

from allennlp_coverage.modules.coverage_encoder import CoverageEncoder


def check_width(what: str, actual: int, expected: int, reason: str) -> None:
    if actual != expected:
        raise ConfigurationError(f"{what} is {actual}, but must be {expected}: {reason}.")


def check_chain(layers: Mapping[str, Any], factors: Mapping[str, int]) -> None:
    """
    Checks that each layer, named by its config key, can read the one before it.

    A layer in `factors` reads that many times the width of the one before it.
    """
    for (source_key, source), (key, layer) in pairwise(layers.items()):
        factor = factors.get(key, 1)
        expected = factor * source.get_output_dim()
        reason = f"the {source.get_output_dim()} from {source_key}"
        if features := num_output_features(source):
            reason += f" ({features} of them coverage features)"
        if factor > 1:
            reason = f"{factor} times {reason}"
        if isinstance(layer, CoverageEncoder):
            expected += layer.num_input_features
            reason += f" and {layer.num_input_features} for coverage"
            key, layer = f"{key}.encoder", layer.encoder
        check_width(f"The input width of {key}", layer.get_input_dim(), expected, reason)


def num_output_features(layer: object) -> int:
    """How many of the layer's last output columns are coverage features."""
    return layer.num_output_features if isinstance(layer, CoverageEncoder) else 0
