"""The examples that a variant gets right where its baseline does not, and the reverse."""

from collections.abc import Iterator
from statistics import mode
from typing import NamedTuple

import numpy

from allennlp_coverage.study.scores import SetScores

MENDED, BROKEN = "mended", "broken"


class Change(NamedTuple):
    kind: str
    id: object
    where: str
    texts: list[str]
    gold: str
    # The baseline's and the variant's: the commonest answer, and the share of seeds that are right.
    answers: list[str]
    shares: list[float]


def changed(own: SetScores, baseline: SetScores) -> dict[str, list[int]]:
    """A variant is right where most of its seeds are. The clearest changes come first."""
    if own.right is None or baseline.right is None:
        return {}
    before, after = baseline.right, own.right
    order = numpy.argsort(-abs(after - before), kind="stable")
    kinds = {MENDED: (after > 0.5) & (before <= 0.5), BROKEN: (after <= 0.5) & (before > 0.5)}
    return {kind: order[applies[order]].tolist() for kind, applies in kinds.items()}


def changes(own: SetScores, baseline: SetScores, most: int | None = None) -> Iterator[Change]:
    """The `most` clearest of each kind."""
    example_set, both = own.example_set, (baseline, own)
    for kind, units in changed(own, baseline).items():
        for unit in units[:most]:
            example = example_set.examples[index := example_set.shown[unit]]
            yield Change(
                kind,
                example.id,
                example_set.rows[example_set.scored[index]].where,
                list(example.texts.values()),
                example.gold if isinstance(example.gold, str) else " | ".join(example.gold),
                [mode(each.answers_to(unit)) for each in both],
                [float(numpy.asarray(each.right)[unit]) for each in both],
            )
