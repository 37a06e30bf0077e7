"""The interval of a difference between two variants, or two runs."""

import math
from typing import NamedTuple, Optional

import numpy

LEVEL = 0.95
# Fewer clusters than this often all agree by chance, which would give an interval of no width.
_FEWEST_TO_AGREE = 10
# For integrals from -1 to 1.
_NODES, _WEIGHTS = numpy.polynomial.legendre.leggauss(64)
_NEWTON_STEPS = 12


class Difference(NamedTuple):
    difference: float
    # None if the clusters are too few to show any spread.
    low: Optional[float]
    high: Optional[float]
    # False if a side has one seed. The interval then leaves out that side's retraining.
    counts_seeds: bool


def compare(scores: numpy.ndarray, baseline: numpy.ndarray, clusters: numpy.ndarray) -> Difference:
    """
    Seeds and clusters of examples are crossed random effects. docs/studies.md has the formula.

    `scores` and `baseline` have the shape (num_seeds, num_examples), each with its own seeds.
    `clusters` has a number for each example's cluster.
    """
    difference = float(scores.mean() - baseline.mean())
    counts_seeds = min(len(scores), len(baseline)) > 1
    clusters = numpy.unique(clusters, return_inverse=True)[1]
    num_clusters = int(clusters.max()) + 1
    if num_clusters < 2:
        return Difference(difference, None, None, counts_seeds)

    correction = num_clusters / (num_clusters - 1)
    # Shape of each: (num_seeds, num_clusters)
    shares = [_shares(side, clusters) for side in (scores, baseline)]
    of_examples = correction * ((shares[0].mean(axis=0) - shares[1].mean(axis=0)) ** 2).sum()
    of_seeds, freedoms = [], []
    for side, own in zip((scores, baseline), shares, strict=True):
        if len(side) > 1:
            of_seeds.append(side.mean(axis=1).var(ddof=1) / len(side))
            freedoms.append(len(side) - 1)
            # What one seed does on one example is in both variances, and must count once.
            of_examples -= correction * own.var(axis=0, ddof=1).sum() / len(side)

    squared = t_quantile(num_clusters - 1) ** 2 * max(of_examples, 0)
    if sum(of_seeds) > 0:
        welch = sum(of_seeds) ** 2 / (numpy.square(of_seeds) / freedoms).sum()
        squared += t_quantile(welch) ** 2 * sum(of_seeds)
    half = float(squared**0.5)
    if half < 1e-9 and num_clusters < _FEWEST_TO_AGREE:
        return Difference(difference, None, None, counts_seeds)
    # Every score lies between 0 and 1.
    low, high = max(difference - half, -1.0), min(difference + half, 1.0)
    return Difference(difference, low, high, counts_seeds)


def _shares(scores: numpy.ndarray, clusters: numpy.ndarray) -> numpy.ndarray:
    """How far each cluster moves each seed's mean."""
    return numpy.array([numpy.bincount(clusters, row - row.mean()) / len(row) for row in scores])


def t_quantile(freedom: float) -> float:
    """
    The t within which Student's distribution has the share `LEVEL`, by Newton's method.

    SciPy has it too, but would make the install of `check` half as large again.
    """
    gammas = math.exp(math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2))

    def density(t: numpy.ndarray) -> numpy.ndarray:
        return gammas / math.sqrt(freedom * math.pi) * (1 + t**2 / freedom) ** (-(freedom + 1) / 2)

    t = numpy.array(1.0)
    for _ in range(_NEWTON_STEPS):
        within = t * (_WEIGHTS @ density(t * (_NODES + 1) / 2))
        t = t + (LEVEL - within) / (2 * density(t))
    return float(t)
