"""Fits a head's weights to labelled texts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy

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

    # The features of each of its claims, or of their parts. One without evidence has none.
    statements: list[Features]
    gold: bool
    # Examples that share a source are not independent.
    group: object = None
    domain: str = ""

    def support(self, head: Head) -> float:
        return min(map(head.support, self.statements), default=1.0)


def examples_of(
    checker: Checker,
    documents: Iterable[Document],
    domain: str = "",
    evidence: int = DEFAULT_EVIDENCE,
) -> Iterator[Example]:
    for document, claims in checker.findings(documents, evidence):
        if document.error:
            raise InputError(document.error)
        group = hash(tuple(document.sources))
        statements = [claim.overall.features if claim.overall else [] for claim in claims]
        pairs = zip(statements, document.golds, strict=False)
        if own := [Example(each, gold, group, domain) for each, gold in pairs if gold is not None]:
            yield from own
        elif document.gold is not None:
            yield Example([each for of in statements for each in of], document.gold, group, domain)


def fit(
    examples: Sequence[Example], start: Mapping[str, float], penalty: float
) -> dict[str, float]:
    """
    Logistic regression on each example's weakest statement, by Newton's method. Both labels of each
    domain weigh the same, and `penalty` times half the squared distance from `start` is added.
    """
    usable = [each for each in examples if each.statements and all(each.statements)]
    if len({each.gold for each in usable}) < 2:
        raise InputError("A head needs supported and unsupported texts that have evidence.")
    table = numpy.array([terms(one, list(start)) for each in usable for one in each.statements])
    counts = numpy.array([len(each.statements) for each in usable])
    owners, firsts = numpy.repeat(range(len(usable)), counts), counts.cumsum() - counts
    golds = numpy.array([each.gold for each in usable])
    sizes = Counter((each.domain, each.gold) for each in usable)
    shares = numpy.array([len(usable) / len(sizes) / sizes[e.domain, e.gold] for e in usable])
    weights = prior = numpy.array(list(start.values()), float)

    def weakest(weights: numpy.ndarray) -> numpy.ndarray:
        return table[numpy.lexsort((table @ weights, owners))[firsts]]

    def loss(weights: numpy.ndarray) -> float:
        margins = weakest(weights) @ weights * (2 * golds - 1)
        return shares @ numpy.logaddexp(0, -margins) + penalty * ((weights - prior) ** 2).sum() / 2

    for _ in range(_MOST_STEPS):
        rows = weakest(weights)
        chances = (1 + numpy.tanh(rows @ weights / 2)) / 2
        slope = rows.T @ (shares * (chances - golds)) + penalty * (weights - prior)
        curvature = (rows.T * shares * chances * (1 - chances)) @ rows
        step = numpy.linalg.solve(curvature + penalty * numpy.eye(len(prior)), slope)
        # Another statement may become the weakest, so a whole step can be too far.
        while abs(step).max() > _SMALLEST_STEP and loss(weights - step) >= loss(weights):
            step /= 2
        if abs(step).max() <= _SMALLEST_STEP:
            break
        weights = weights - step
    return dict(zip(start, weights.round(5).tolist(), strict=True))
