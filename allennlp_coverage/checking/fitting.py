"""Fits a head's weights to labelled texts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy
from more_itertools import flatten

from allennlp_coverage.checking.checker import Checker
from allennlp_coverage.checking.documents import Document
from allennlp_coverage.checking.scorers.head import Features, Head, terms
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.predictions import DEFAULT_EVIDENCE

# How strongly the weights are held near those that they start from.
PENALTY = 10.0
_MOST_STEPS, _SMALLEST_STEP = 100, 1e-7


class Example(NamedTuple):
    """A labelled text or claim."""

    # The features of each of its claims, or of each part of a long claim. They are empty where
    # no evidence was found.
    statements: list[Features]
    gold: bool
    # Examples that share a source are not independent.
    group: object = None
    domain: str = ""

    def support(self, head: Head) -> float:
        """The support of its weakest statement."""
        return min(map(head.support, self.statements), default=1.0)


def examples_of(
    checker: Checker,
    documents: Iterable[Document],
    domain: str = "",
    evidence: int = DEFAULT_EVIDENCE,
) -> Iterator[Example]:
    """
    An example for each labelled claim of a document, or else one for its labelled text.

    # Parameters

    checker : what finds the features of the claims.
    documents : the labelled rows. One that cannot be checked is an error.
    domain : a name for these documents. Each domain weighs the same in `fit`.
    evidence : as for `allennlp_coverage.check`.
    """
    for document, claims in checker.findings(documents, evidence):
        if document.error:
            raise InputError(document.error)
        group = hash(tuple(document.sources))
        by_claim = [claim.overall.features if claim.overall else [] for claim in claims]
        labelled_claims = [
            Example(statements, gold, group, domain)
            for statements, gold in zip(by_claim, document.golds, strict=False)
            if gold is not None
        ]
        if labelled_claims:
            yield from labelled_claims
        elif document.gold is not None:
            yield Example(list(flatten(by_claim)), document.gold, group, domain)


def fit(
    examples: Sequence[Example], start: Mapping[str, float], penalty: float
) -> dict[str, float]:
    """
    The weights of a logistic regression on each example's weakest statement.

    # Parameters

    start : the head's terms, each with the weight that it starts from.
    penalty : this times half the squared distance from `start` is added to the loss.
    """
    usable = [each for each in examples if each.statements and all(each.statements)]
    if len({each.gold for each in usable}) < 2:
        raise InputError("A head needs supported and unsupported texts that have evidence.")
    regression = _Regression(usable, start, penalty)
    weights = regression.start
    for _ in range(_MOST_STEPS):
        step = regression.newton_step(weights)
        # Another statement may become the weakest, so a whole step can be too far.
        while _is_large(step) and regression.loss(weights - step) >= regression.loss(weights):
            step /= 2
        if not _is_large(step):
            break
        weights = weights - step
    return dict(zip(start, weights.round(5).tolist(), strict=True))


def _is_large(step: numpy.ndarray) -> bool:
    return bool(abs(step).max() > _SMALLEST_STEP)


class _Regression:
    """The loss that `fit` minimises. In it, each label of each domain weighs the same."""

    def __init__(
        self, examples: Sequence[Example], start: Mapping[str, float], penalty: float
    ) -> None:
        self.start = numpy.array(list(start.values()), float)
        self._penalty = penalty
        self._golds = numpy.array([each.gold for each in examples])
        # Shape: (num_statements, num_terms)
        statements = flatten(each.statements for each in examples)
        self._terms = numpy.array([terms(features, list(start)) for features in statements])
        counts = numpy.array([len(each.statements) for each in examples])
        self._example_of_statement = numpy.repeat(range(len(examples)), counts)
        self._first_of_example = counts.cumsum() - counts
        kinds = [(each.domain, each.gold) for each in examples]
        sizes = Counter(kinds)
        self._shares = numpy.array([len(examples) / len(sizes) / sizes[kind] for kind in kinds])

    def loss(self, weights: numpy.ndarray) -> float:
        scores = self._weakest(weights) @ weights
        margins = numpy.where(self._golds, scores, -scores)
        distance = ((weights - self.start) ** 2).sum()
        return self._shares @ numpy.logaddexp(0, -margins) + self._penalty * distance / 2

    def newton_step(self, weights: numpy.ndarray) -> numpy.ndarray:
        """What Newton's method would subtract from the weights."""
        rows = self._weakest(weights)
        supports = (1 + numpy.tanh(rows @ weights / 2)) / 2
        slope = rows.T @ (self._shares * (supports - self._golds))
        slope += self._penalty * (weights - self.start)
        curvature = (rows.T * self._shares * supports * (1 - supports)) @ rows
        curvature += self._penalty * numpy.eye(len(weights))
        return numpy.linalg.solve(curvature, slope)

    def _weakest(self, weights: numpy.ndarray) -> numpy.ndarray:
        """The terms of each example's weakest statement. Shape: (num_examples, num_terms)"""
        by_example_then_score = numpy.lexsort((self._terms @ weights, self._example_of_statement))
        return self._terms[by_example_then_score[self._first_of_example]]
