"""Scores of supports against labels, with intervals from resampled groups."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy

from allennlp_coverage.checking.output.summary import agreement
from checkers.sets import CHAT, SCORED, SEEN, UNSEEN, Row

# By set, a support for each of its first rows.
Supports = Mapping[str, Sequence[float]]
METRICS = ("auc", "balanced_accuracy", "missed", "false_alarms")
NINE = "Mean of nine"
_MEANS = {NINE: SCORED, "Seen kinds": SEEN, "Unseen kinds": UNSEEN, "Model-labelled": tuple(CHAT)}
_DRAWS = 1000


def _draws(rows: Sequence[Row], supports: Sequence[float], threshold: float) -> numpy.ndarray:
    """The metrics of the rows, and then of each draw. Every method gets the same draws."""
    golds, own = numpy.array([row["label"] == "supported" for row in rows]), numpy.array(supports)
    groups = numpy.array([str(row["group"]) for row in rows])
    members = [numpy.flatnonzero(groups == each) for each in numpy.unique(groups)]
    random, chosen, found = (
        numpy.random.default_rng(len(rows)),
        numpy.arange(len(rows)),
        list[list[float]](),
    )
    while len(found) <= _DRAWS:
        if 0 < golds[chosen].sum() < len(chosen):
            scores = agreement(
                list(golds[chosen]), list(own[chosen]), list(own[chosen] >= threshold)
            )
            found.append([scores[each] for each in METRICS])
        chosen = numpy.concatenate(
            [members[n] for n in random.integers(len(members), size=len(members))]
        )
    return numpy.array(found)


def drawn(
    rows: Mapping[str, Sequence[Row]], supports: Supports, threshold: float = 0.5
) -> dict[str, numpy.ndarray]:
    found = {name: _draws(own, supports[name][: len(own)], threshold) for name, own in rows.items()}
    return found | {
        mean: numpy.mean([found[name] for name in names], axis=0)
        for mean, names in _MEANS.items()
        if found.keys() >= set(names)
    }


def described(draws: Mapping[str, numpy.ndarray]) -> dict[str, Any]:
    """By set and metric: the value, and the ends of its 95% interval."""
    return {
        name: {
            metric: numpy.round([own[0], *numpy.percentile(own[1:], [2.5, 97.5])], 4).tolist()
            for metric, own in zip(METRICS, table.T, strict=True)
        }
        for name, table in draws.items()
    }


def gain(ours: Mapping[str, numpy.ndarray], theirs: Mapping[str, numpy.ndarray]) -> dict[str, Any]:
    return described({name: ours[name] - theirs[name] for name in ours})


def span_scores(rows: Sequence[Row], spans: Sequence[Sequence[Sequence[int]]]) -> dict[str, float]:
    """Over the characters of all texts together."""
    gold, found = (
        {(n, at) for n, own in enumerate(each) for start, end in own for at in range(start, end)}
        for each in ([row["spans"] for row in rows], spans)
    )
    both = len(gold & found)
    return {
        "precision": both / len(found),
        "recall": both / len(gold),
        "f1": 2 * both / (len(gold) + len(found)),
    }


def errors_by_claims(
    rows: Mapping[str, Sequence[Row]], supports: Supports, claims: Mapping[str, Sequence[int]]
) -> dict[str, dict[str, float]]:
    """Over the texts of all sets together. `claims` has the number of each text's."""
    golds = numpy.array([row["label"] == "supported" for own in rows.values() for row in own])
    passed = numpy.concatenate([supports[name] for name in rows]) >= 0.5
    counts = numpy.concatenate([claims[name] for name in rows])
    groups = {
        "1 claim": counts <= 1,
        "2 to 4": (counts > 1) & (counts < 5),
        "5 or more": counts >= 5,
    }
    return {
        name: {
            "texts": int(own.sum()),
            "missed": float(passed[own & ~golds].mean()),
            "false_alarms": float(1 - passed[own & golds].mean()),
        }
        for name, own in groups.items()
    }
