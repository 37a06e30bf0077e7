"""The interval of a difference between two variants, or two runs."""

import math
from collections.abc import Hashable, Iterable
from typing import NamedTuple, Optional

import numpy

LEVEL = 0.95
# Fewer clusters than this often all agree by chance, which would give an interval of no width.
_FEWEST_TO_AGREE = 10
# Gauss-Legendre quadrature: an integral from -1 to 1 is a weighted sum of values at these nodes.
_NODES, _WEIGHTS = numpy.polynomial.legendre.leggauss(64)
_NEWTON_STEPS = 12


class Difference(NamedTuple):
    """A difference between two mean scores, with the ends of its interval."""

    difference: float
    # None if the clusters are too few to show any spread.
    low: Optional[float]
    high: Optional[float]
    # False if a side has one seed. The interval then leaves out that side's retraining.
    counts_seeds: bool


def cluster_numbers(clusters: Iterable[Hashable]) -> numpy.ndarray:
    """Numbers each example's cluster, from 0. So `["b", "a", "b"]` gives `[0, 1, 0]`."""
    numbers: dict[Hashable, int] = {}
    return numpy.array([numbers.setdefault(cluster, len(numbers)) for cluster in clusters])


def compare(scores: numpy.ndarray, baseline: numpy.ndarray, clusters: numpy.ndarray) -> Difference:
    """
    The difference between the means of `scores` and `baseline`, with its interval.

    The interval counts two sources of chance, the seeds and the clusters of examples, as crossed
    random effects. docs/studies.md has the formula.

    `scores` and `baseline` have the shape (num_seeds, num_examples), each with its own seeds.
    `clusters` has a number for each example's cluster.
    """
    difference = float(scores.mean() - baseline.mean())
    counts_seeds = min(len(scores), len(baseline)) > 1
    # The clusters of a slice need not be numbered from 0 without gaps.
    distinct, clusters = numpy.unique(clusters, return_inverse=True)
    num_clusters = len(distinct)
    if num_clusters < 2:
        return Difference(difference, None, None, counts_seeds)

    from_examples = t_quantile(num_clusters - 1) ** 2 * _example_variance(
        scores, baseline, clusters
    )
    from_seeds = _squared_margin_of_seeds(scores, baseline)
    margin = float((from_examples + from_seeds) ** 0.5)
    if margin < 1e-9 and num_clusters < _FEWEST_TO_AGREE:
        return Difference(difference, None, None, counts_seeds)
    # Every score lies between 0 and 1.
    low, high = max(difference - margin, -1.0), min(difference + margin, 1.0)
    return Difference(difference, low, high, counts_seeds)


def _example_variance(
    scores: numpy.ndarray, baseline: numpy.ndarray, clusters: numpy.ndarray
) -> float:
    """The variance of the difference that comes from the choice of examples."""
    # Shape of each: (num_seeds, num_clusters)
    effects = _cluster_effects(scores, clusters)
    baseline_effects = _cluster_effects(baseline, clusters)
    num_clusters = effects.shape[1]
    correction = num_clusters / (num_clusters - 1)
    variance = correction * ((effects.mean(axis=0) - baseline_effects.mean(axis=0)) ** 2).sum()
    for side in (effects, baseline_effects):
        num_seeds = len(side)
        if num_seeds > 1:
            # What one seed does on one example is in the seeds' variance too, and must count once.
            variance -= correction * side.var(axis=0, ddof=1).sum() / num_seeds
    return max(variance, 0)


def _cluster_effects(scores: numpy.ndarray, clusters: numpy.ndarray) -> numpy.ndarray:
    """How far each cluster moves each seed's mean."""
    return numpy.array([numpy.bincount(clusters, row - row.mean()) / len(row) for row in scores])


def _squared_margin_of_seeds(scores: numpy.ndarray, baseline: numpy.ndarray) -> float:
    """The squared half-width of Welch's interval over seeds. A side with one seed adds nothing."""
    sides = [side for side in (scores, baseline) if len(side) > 1]
    variances = [side.mean(axis=1).var(ddof=1) / len(side) for side in sides]
    total = sum(variances)
    if not total > 0:
        return 0.0
    freedoms = [len(side) - 1 for side in sides]
    welch_freedom = total**2 / (numpy.square(variances) / freedoms).sum()
    return t_quantile(welch_freedom) ** 2 * total


def t_quantile(freedom: float) -> float:
    """
    The t for which Student's distribution has the share `LEVEL` between -t and t.

    It is found by Newton's method. SciPy has it too, but would make the install of `check` half as
    large again.
    """
    gammas = math.exp(math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2))

    def density(t: numpy.ndarray) -> numpy.ndarray:
        return gammas / math.sqrt(freedom * math.pi) * (1 + t**2 / freedom) ** (-(freedom + 1) / 2)

    t = numpy.array(1.0)
    for _ in range(_NEWTON_STEPS):
        # The density is symmetric, so this is twice its integral from 0 to t.
        share_within = t * (_WEIGHTS @ density(t * (_NODES + 1) / 2))
        t = t + (LEVEL - share_within) / (2 * density(t))
    return float(t)
