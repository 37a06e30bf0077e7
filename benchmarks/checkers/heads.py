"""Heads that are fitted to development rows, and the supports that they give."""

from collections.abc import Sequence
from dataclasses import replace

from allennlp_coverage.checking.fitting import Example, examples_of, fit
from allennlp_coverage.checking.scorers.head import BIAS, Head
from checkers.outputs import checker_of, documents_of
from checkers.sets import DEV, FITTED, sample, unrelated

NETWORK = (BIAS, "entailment", "weakest_piece")
WITH_LENGTH = (*NETWORK, "claims")
SHIPPED = (*WITH_LENGTH, "asserts*missing_name", "asserts*missing_number")
DESIGNS = {
    "The network alone": NETWORK,
    "With the number of claims": WITH_LENGTH,
    "With missing names and numbers too": SHIPPED,
}
_PENALTY = 3


class Heads:
    """Fits heads to one `trained` network. `size` is the most rows of a set that are used."""

    def __init__(self, trained: Head, size: int = 0) -> None:
        self._trained, self._size = trained, size
        self._examples: dict[tuple[str, str], list[Example]] = {}

    def examples(self, name: str, part: str) -> list[Example]:
        """The network's findings on the `part` of the set with this `name`."""
        if (name, part) not in self._examples:
            documents = documents_of(sample(name, part, self._size))
            found = examples_of(checker_of(self._trained), documents, name)
            self._examples[name, part] = list(found)
        return self._examples[name, part]

    def fitted(self, terms: Sequence[str] = SHIPPED, names: Sequence[str] = FITTED) -> Head:
        """
        A head with these `terms`, fitted to the development rows of the sets with these `names`.
        """
        known = [each for name in names for each in self.examples(name, DEV)]
        return replace(self._trained, weights=fit(known, dict.fromkeys(terms, 0.0), _PENALTY))

    def supports(self, head: Head, name: str, part: str) -> list[float]:
        """The support that a `head` gives each row of a set's `part`."""
        return [each.support(head) for each in self.examples(name, part)]

    def unseen(self, name: str, part: str, terms: Sequence[str] = SHIPPED) -> list[float]:
        """A set's supports, by a head that was fitted without it."""
        return self.supports(self.fitted(terms, unrelated(name)), name, part)
