"""Whether a number follows from others by one step of arithmetic."""

from collections.abc import Iterable

import numpy

from allennlp_coverage.text.terms import Terms, is_number

# Between days and weeks, months and years, hours and days, minutes and hours, and metric units.
_UNITS = numpy.array([7, 12, 24, 60, 100, 1e3, 1e6, 1e9])
# Among more numbers than these, almost any number would follow by chance.
_MOST_NUMBERS = 12
# How far a ratio may have been rounded.
_ROUNDING = 0.02


def values_of(words: Iterable[str]) -> list[float]:
    """The distinct numbers among the words, in their order."""
    terms = dict.fromkeys(filter(is_number, map(Terms().stem, words)))
    return [float(term) for term in terms if term.replace(".", "", 1).isdecimal()]


def is_derived(value: float, given: Iterable[float]) -> bool:
    """
    Whether the value is one of the given numbers in another unit, or else the sum, difference,
    product or ratio of two. The numbers that matter most come first.
    """
    known = numpy.array([each for each in dict.fromkeys(given) if each not in (0, value)])
    first = known[:_MOST_NUMBERS, None]
    others = ~numpy.eye(len(first), dtype=bool)
    ratios = (first / first.T)[others]
    exact = [
        first * _UNITS,
        first / _UNITS,
        (first + first.T)[others],
        (first - first.T)[others],
        (first * first.T)[others],
        (first * first.T / 100)[others],
        ratios,
    ]
    percentages = numpy.concatenate([100 * ratios, 100 * abs(ratios - 1)])
    is_exact = any(numpy.isclose(each, value, rtol=1e-9, atol=0).any() for each in exact)
    is_rounded = abs(percentages - value) <= min(0.5, _ROUNDING * value)
    return bool(is_exact or is_rounded.any())
