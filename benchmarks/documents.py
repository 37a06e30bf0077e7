"""
Trains and measures the shipped checkers: documents.py PART

`train` and `multilingual` write the two checkers that the package ships. `choose`, `coverage`,
`controls` and `larger` read development rows. `test` and `languages` score test rows, and `domains`
measures fine-tuning. Each of these goes on where it was stopped.
`speed`, `peers` and `serve` take times and memory; set OMP_NUM_THREADS=1 for the first two. The
figures go to benchmarks/results/.
"""

import json
import sys
from pathlib import Path
from typing import Any

from checkers import (
    ablation,
    controls,
    costs,
    domains,
    languages,
    larger,
    peers,
    recall,
    recipe,
    serving,
)
from checkers.answers import FOLDER
from checkers.heads import DESIGNS, Heads
from checkers.outputs import checker_of, documents_of, scorer_of, span_scores_of
from checkers.releases import EARLIER, earlier_check
from checkers.scores import Supports, described, drawn, errors_by_claims, gain
from checkers.sets import DEV, FITTED, HARD, SPANS, TEST, Row, lines, sample, whole
from checkers.training import averaged

from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.runtime.checkers import HEADS

Results = dict[str, Any]
DEFAULT, HELD_OUT = "Default", "Default, with a head that never saw the set"


def _shipped() -> Head:
    return Head.read(HEADS / "default.json")


def _earlier(rows: dict[str, list[Row]]) -> Supports:
    found = {name: earlier_check(own)["checked"] for name, own in rows.items()}
    return {name: [each["support"] for each in own] for name, own in found.items()}


def train() -> None:
    Heads(averaged(recipe.RATES)).fitted().save(HEADS / "default.json")


def train_multilingual() -> None:
    larger.with_multilingual_head().save(HEADS / "multilingual.json")


def choose() -> Results:
    head = _shipped()
    heads, rows = Heads(head), {name: sample(name, DEV) for name in (*FITTED, HARD)}
    supports = {EARLIER: _earlier(rows), DEFAULT: {n: heads.supports(head, n, DEV) for n in rows}}
    for design, terms in DESIGNS.items():
        supports[design] = {name: heads.unseen(name, DEV, terms) for name in rows}
    return {
        "methods": {name: described(drawn(rows, each)) for name, each in supports.items()},
        "evidence": recall.measured(scorer_of(head.model, head.adapter).windows),
    }


def run_controls() -> Results:
    return {"methods": controls.without_sources(), "gains": controls.derived_numbers(_shipped())}


def test() -> Results:
    head = _shipped()
    heads, rows = Heads(head), {name: sample(name, TEST) for name in FITTED}
    supports = {
        EARLIER: _earlier(rows),
        DEFAULT: {name: heads.supports(head, name, TEST) for name in rows},
        HELD_OUT: {name: heads.unseen(name, TEST) for name in rows},
    }
    draws = {name: drawn(rows, each) for name, each in supports.items()}
    claims = {name: [len(e.statements) for e in heads.examples(name, TEST)] for name in rows}
    return {
        "rows": {name: len(each) for name, each in rows.items()},
        "methods": {name: described(each) for name, each in draws.items()},
        "gains": {f"{DEFAULT}, over {EARLIER}": gain(draws[DEFAULT], draws[EARLIER])},
        "by_claims": {
            f"{name}: {claims_in_words}": errors
            for name in (EARLIER, DEFAULT)
            for claims_in_words, errors in errors_by_claims(rows, supports[name], claims).items()
        },
        "spans": {SPANS: span_scores_of(head, whole(SPANS, TEST))},
        "unread": _unread(head),
    }


def _unread(head: Head) -> Results:
    """How many of the false answers that look like no claim get past each checker."""
    rows = [row | {"label": "unsupported"} for row in lines(FOLDER / "unread.jsonl")]
    found = {EARLIER: earlier_check(rows)["checked"], DEFAULT: checker_of(head)(documents_of(rows))}
    return {
        name: {"answers": len(rows), "passed": sum(e["verdict"] != "unsupported" for e in checked)}
        for name, checked in found.items()
    }


PARTS = {
    "train": train,
    "choose": choose,
    "coverage": ablation.measured,
    "controls": run_controls,
    "test": test,
    "domains": domains.measured,
    "larger": larger.measured,
    "multilingual": train_multilingual,
    "languages": languages.measured,
    "speed": costs.measured,
    "peers": peers.measured,
    "serve": serving.measured,
}

if __name__ == "__main__":
    (part,) = sys.argv[1:]
    if results := PARTS[part]():
        output = Path(__file__).with_name("results") / f"documents_{part}.json"
        output.write_text(json.dumps(results, separators=(",", ":")) + "\n")
