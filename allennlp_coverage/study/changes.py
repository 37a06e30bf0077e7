"""The examples that a variant gets right where its baseline does not, and the reverse."""

from collections.abc import Iterator
from statistics import mode
from typing import NamedTuple

import numpy

from allennlp_coverage.study.scores import SetScores

MENDED, BROKEN = "mended", "broken"


class Change(NamedTuple):
    """An example that a variant mends or breaks."""

    kind: str
    id: object
    where: str
    texts: list[str]
    gold: str
    # The commonest answer over seeds: the baseline's, and then the variant's.
    answers: list[str]
    # The share of the seeds that are right, in the same order.
    shares: list[float]


def changed(scores: SetScores, baseline: SetScores) -> dict[str, list[int]]:
    """
    The set's units that a variant mends, and those that it breaks, the clearest first.

    A variant is right where most of its seeds are.

    `scores` are the variant's on the set, and `baseline` those that it is compared with.
    """
    before, after = baseline.share_right, scores.share_right
    if before is None or after is None:
        return {}
    was_right, is_right = before > 0.5, after > 0.5
    clearest_first = numpy.argsort(-abs(after - before), kind="stable").tolist()
    return {
        MENDED: [unit for unit in clearest_first if is_right[unit] and not was_right[unit]],
        BROKEN: [unit for unit in clearest_first if was_right[unit] and not is_right[unit]],
    }


def changes(scores: SetScores, baseline: SetScores, most: int | None = None) -> Iterator[Change]:
    """The examples that `changed` finds: all, or the `most` clearest of each kind."""
    example_set = scores.example_set
    sides = (baseline, scores)
    for kind, units in changed(scores, baseline).items():
        for unit in units[:most]:
            index = example_set.units[unit]
            example = example_set.examples[index]
            yield Change(
                kind=kind,
                id=example.id,
                where=example_set.rows[example_set.scored[index]].where,
                texts=list(example.texts.values()),
                gold=example.gold if isinstance(example.gold, str) else " | ".join(example.gold),
                answers=[mode(side.answers_to(unit)) for side in sides],
                shares=[float(numpy.asarray(side.share_right)[unit]) for side in sides],
            )
