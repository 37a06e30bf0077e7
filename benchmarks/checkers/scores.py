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


# By set: a row of `METRICS` for the set itself, and then one for each draw of its groups.
Draws = dict[str, numpy.ndarray]


def _draws(rows: Sequence[Row], supports: Sequence[float], threshold: float) -> numpy.ndarray:
    """
    The metrics of the rows, and then of each draw of their groups with replacement.

    Every method gets the same draws. A draw that has only one label is made again.
    """
    golds = numpy.array([row["label"] == "supported" for row in rows])
    all_supports = numpy.array(supports)
    groups = numpy.array([str(row["group"]) for row in rows])
    members = [numpy.flatnonzero(groups == each) for each in numpy.unique(groups)]

    def metrics_of(chosen: numpy.ndarray) -> list[float]:
        own = all_supports[chosen]
        scores = agreement(list(golds[chosen]), list(own), list(own >= threshold))
        return [scores[each] for each in METRICS]

    random = numpy.random.default_rng(len(rows))
    found = [metrics_of(numpy.arange(len(rows)))]
    while len(found) <= _DRAWS:
        drawn_groups = random.integers(len(members), size=len(members))
        chosen = numpy.concatenate([members[group] for group in drawn_groups])
        if len(set(golds[chosen])) == 2:
            found.append(metrics_of(chosen))
    return numpy.array(found)


def drawn(rows: Mapping[str, Sequence[Row]], supports: Supports, threshold: float = 0.5) -> Draws:
    """The draws of each set's `rows`, and of each mean whose sets are all among them."""
    found = {name: _draws(own, supports[name][: len(own)], threshold) for name, own in rows.items()}
    for mean, names in _MEANS.items():
        if all(name in rows for name in names):
            found[mean] = numpy.mean([found[name] for name in names], axis=0)
    return found


def described(draws: Draws) -> dict[str, Any]:
    """By set and metric: the value, and the ends of its 95% interval."""
    return {
        name: {
            metric: numpy.round([own[0], *numpy.percentile(own[1:], [2.5, 97.5])], 4).tolist()
            for metric, own in zip(METRICS, table.T, strict=True)
        }
        for name, table in draws.items()
    }


def gain(ours: Draws, theirs: Draws) -> dict[str, Any]:
    """The difference between two methods, `described` with its paired interval."""
    return described({name: ours[name] - theirs[name] for name in ours})


def _characters(spans_by_text: Sequence[Sequence[Sequence[int]]]) -> set[tuple[int, int]]:
    """Each character within a span, as its text's number and its place there."""
    return {
        (number, place)
        for number, spans in enumerate(spans_by_text)
        for start, end in spans
        for place in range(start, end)
    }


def span_scores(rows: Sequence[Row], spans: Sequence[Sequence[Sequence[int]]]) -> dict[str, float]:
    """How well each text's marked `spans` agree with its row's, over all their characters."""
    gold, found = _characters([row["spans"] for row in rows]), _characters(spans)
    both = len(gold & found)
    return {
        "precision": both / len(found),
        "recall": both / len(gold),
        "f1": 2 * both / (len(gold) + len(found)),
    }


def errors_by_claims(
    rows: Mapping[str, Sequence[Row]], supports: Supports, claims: Mapping[str, Sequence[int]]
) -> dict[str, dict[str, float]]:
    """The rates of error on short, medium and long texts. `claims` counts each text's claims."""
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
