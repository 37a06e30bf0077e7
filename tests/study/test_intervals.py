import numpy
import pytest
from scipy import special, stats

from allennlp_coverage.scoring.intervals import compare, t_quantile

CLUSTERS = numpy.repeat(numpy.arange(150), 4)


def simulate(generator, seeds, of_seeds, of_clusters, trials):
    """
    Right and wrong answers from a probit model, whose true accuracy is known. Yields both sides
    and their true difference.
    """
    noise = 0.5
    spread = (1 + of_clusters**2 + of_seeds**2 + noise**2) ** 0.5
    for _ in range(trials):
        ease = generator.normal(size=150)[CLUSTERS]
        sides = [
            skill
            + ease
            + generator.normal(0, of_clusters, 150)[CLUSTERS]
            + generator.normal(0, of_seeds, (seeds, 1))
            + generator.normal(0, noise, (seeds, len(CLUSTERS)))
            > 0
            for skill in (0.6, 0.4)
        ]
        truth = special.ndtr(0.6 / spread) - special.ndtr(0.4 / spread)
        yield sides[0].astype(float), sides[1].astype(float), truth


def share_covered(trials, interval=lambda one, other: compare(one, other, CLUSTERS)):
    found = [(interval(one, other), truth) for one, other, truth in trials]
    return numpy.mean([each.low <= truth <= each.high for each, truth in found])


@pytest.mark.parametrize(("seeds", "most"), [(2, 0.999), (3, 0.985), (5, 0.975), (10, 0.97)])
@pytest.mark.parametrize(
    ("of_seeds", "of_clusters"),
    [(0, 1), (0.08, 0.7), (0.3, 0.3)],
    ids=["examples", "both", "seeds"],
)
def test_the_interval_covers_a_known_difference(seeds, most, of_seeds, of_clusters):
    trials = simulate(numpy.random.default_rng(0), seeds, of_seeds, of_clusters, 1000)
    assert 0.93 <= share_covered(trials) <= most


def test_leaving_out_seeds_or_clusters_would_not():
    generator = numpy.random.default_rng(0)

    def without_seeds(one, other):
        return compare(one.mean(axis=0)[None], other.mean(axis=0)[None], CLUSTERS)

    def without_clusters(one, other):
        return compare(one, other, numpy.arange(len(CLUSTERS)))

    assert share_covered(simulate(generator, 5, 0.3, 0.3, 300), without_seeds) < 0.7
    assert share_covered(simulate(generator, 5, 0, 1, 300), without_clusters) < 0.85


def test_one_seed_gives_the_paired_t_interval():
    one, other = numpy.random.default_rng(0).random((2, 1, 30))
    found = compare(one, other, numpy.arange(30))
    expected = stats.ttest_rel(one[0], other[0]).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected)
    assert not found.counts_seeds


def test_equal_examples_give_welchs_interval():
    one, other = [0.7, 0.9, 0.85], [0.5, 0.55, 0.4, 0.52]
    found = compare(*(numpy.outer(side, [1, 1, 1]) for side in (one, other)), numpy.arange(3))
    expected = stats.ttest_ind(one, other, equal_var=False).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected)
    assert found.counts_seeds


def test_degenerate_sets():
    ones = numpy.ones((2, 3))
    assert compare(ones, 0 * ones[:1], numpy.zeros(3, int)) == (1, None, None, False)


def test_a_few_examples_that_agree_claim_no_certainty():
    few, many = numpy.ones((2, 3)), numpy.ones((2, 10))
    assert compare(few, 0 * few, numpy.arange(3)) == (1, None, None, True)
    assert compare(few, few, numpy.arange(3)) == (0, None, None, True)
    assert compare(many, many, numpy.arange(10)) == (0, 0, 0, True)


@pytest.mark.parametrize("freedom", [1, 1.3, 2, 4.5, 29, 299, 10_000, 1_000_000])
def test_the_quantile_is_scipys(freedom):
    assert t_quantile(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-7)
