"""
What fine-tuning gains in domains that the default checker never saw, and what it loses elsewhere.

Each run has the defaults of `fine_tuned_checker`, which were chosen on other domains. A fifth of
its labelled rows is therefore held out, as a user's would be.
"""

import random
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy

from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.rows.splits import text_key
from allennlp_coverage.runtime.checkers import HEADS
from checkers.outputs import supports_of
from checkers.scores import NINE, Draws, described, drawn, gain
from checkers.sets import DATA, DEV, SCORED, Row, joined, lines, sample
from checkers.training import trained

DOMAINS = {"Climate-FEVER": "climatefever", "NLI4CT": "nli4ct", "Rome": "rome"}
SIZES = (50, 200, 1000)
THREE = "Mean of three"
# The most rows of a domain's other sources that are scored, and those of each set elsewhere.
_TEST_ROWS, _ROWS_ELSEWHERE = 400, 30


@cache
def _divided(domain: str) -> tuple[list[Row], list[Row]]:
    """The rows that a user might have labelled, and test rows that share no source with them."""
    rows = lines(DATA / "training" / f"{DOMAINS[domain]}_train.jsonl.gz")
    groups = sorted({str(row["group"]) for row in rows})
    random.Random(0).shuffle(groups)
    place = {group: number for number, group in enumerate(groups)}
    rows.sort(key=lambda row: place[str(row["group"])])
    labelled, others = rows[: max(SIZES)], rows[max(SIZES) :]
    seen = {key for row in labelled for key in _keys(row)}
    return labelled, [row for row in others if seen.isdisjoint(_keys(row))][:_TEST_ROWS]


def _keys(row: Row) -> list[object]:
    return [str(row["group"]), text_key(joined(row))]


def _labelled(domain: str, size: int) -> list[Row]:
    labelled, _ = _divided(domain)
    rows = random.Random(1).sample(labelled, size)
    return [{key: row[key] for key in ("source", "text", "label", "group")} for row in rows]


def _fine_tuned(domain: str, size: int, coverage: str) -> Head:
    name, rows = f"{DOMAINS[domain]}_{size}_{coverage}", partial(_labelled, domain, size)
    head = trained(name, rows, "fine_tuned_checker", coverage=coverage)
    if coverage == "none":  # The head would bring some coverage back.
        weights = {term: weight for term, weight in head.weights.items() if "missing" not in term}
        return replace(head, weights=weights)
    return head


def _in_domain(heads: dict[str, Head]) -> Draws:
    """The scores of each domain's checker on that domain's test rows."""
    rows = {domain: _divided(domain)[1] for domain in heads}
    return _with_mean(drawn(rows, {name: supports_of(heads[name], rows[name]) for name in rows}))


def _elsewhere(heads: dict[str, Head]) -> Draws:
    """The scores of each domain's checker on the development rows of the nine public sets."""
    rows = {name: sample(name, DEV, _ROWS_ELSEWHERE) for name in SCORED}
    draws = {}
    for domain, head in heads.items():
        draws[domain] = drawn(rows, {name: supports_of(head, rows[name]) for name in rows})[NINE]
    return _with_mean(draws)


def _with_mean(draws: Draws) -> Draws:
    return draws | {THREE: numpy.mean(list(draws.values()), axis=0)}


def measured() -> dict[str, Any]:
    shipped = dict.fromkeys(DOMAINS, Head.read(HEADS / "default.json"))
    before, before_elsewhere = _in_domain(shipped), _elsewhere(shipped)
    methods, gains, elsewhere = {"Default": described(before)}, {}, {}
    for coverage, words in (("recommended", "with coverage"), ("none", "without coverage")):
        for size in SIZES:
            name = f"{size:,} rows, {words}"
            heads = {domain: _fine_tuned(domain, size, coverage) for domain in DOMAINS}
            after = _in_domain(heads)
            methods[name], gains[name] = described(after), gain(after, before)
            if coverage == "recommended":
                elsewhere[name] = gain(_elsewhere(heads), before_elsewhere)
    return {
        "rows": {domain: len(_divided(domain)[1]) for domain in DOMAINS},
        "methods": methods,
        "gains": gains,
        "elsewhere": elsewhere,
    }
