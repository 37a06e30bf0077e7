"""How figures that were measured in several rounds are saved. It needs no torch."""

from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any


def summarised(figures: Mapping[str, Sequence[float]]) -> dict[str, Any]:
    """Each figure's median under its own key, and its range under the key `spread`."""
    medians = {key: round(median(values), 3) for key, values in figures.items()}
    spread = {
        key: {"min": round(min(values), 3), "max": round(max(values), 3), "rounds": len(values)}
        for key, values in figures.items()
    }
    return medians | {"spread": spread}
