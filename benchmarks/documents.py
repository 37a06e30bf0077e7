"""
Measures `check` on the sets in data/documents/: documents.py choose|typed|heads|test|speed

`choose` and `typed` compare designs on development rows, and `heads` writes the heads that the
package ships. `test` scores the test rows, and `speed` takes times and memory. Their figures go to
benchmarks/results/. Set OMP_NUM_THREADS=1 for `speed`.
"""

import json
import sys
from pathlib import Path
from typing import Any
from unittest import mock

import numpy
from checkers import costs, heads
from checkers.baselines import WAYS, best_premise
from checkers.heads import COVERED, OVERLAP, PLAIN, examples, unseen
from checkers.outputs import BASE, MINILM, MODELS, XSMALL, backend, earlier_check
from checkers.scores import Supports, described, drawn, gain, span_scores
from checkers.sets import DEV, MAIN, SCORED, TEST, TRAINING_ONLY, Row, sample, unrelated

from allennlp_coverage.checking.calibration import adapted
from allennlp_coverage.checking.output.summary import agreement
from allennlp_coverage.checking.scorers import features
from allennlp_coverage.checking.scorers.head import Features
from allennlp_coverage.checking.sources.index import SourceIndex
from allennlp_coverage.common.predictions import DEFAULT_MISS_RATE
from allennlp_coverage.runtime.checkers import HEADS
from allennlp_coverage.text.lexicon import RELATIONS, Lexicon
from allennlp_coverage.text.terms import words_of
from allennlp_coverage.text.wordnet import packed_wordnet

SHIPPED = {"default": XSMALL, "accurate": BASE}
EVERY_SET = (*SCORED, *TRAINING_ONLY)
# Of each set, the rows that the slow baselines read, and those that `calibrate` is given.
FEW, LABELLED = 100, 60
Results = dict[str, Any]


def _rows(part: str, *size: int) -> dict[str, list[Row]]:
    return {name: sample(name, part, *size) for name in SCORED}


def _unseen(model: str, terms: tuple[str, ...], part: str, *evidence: int) -> Supports:
    return {name: unseen(model, terms, name, part, *evidence) for name in SCORED}


def _earlier(part: str) -> Supports:
    return {name: earlier_check(rows)["supports"] for name, rows in _rows(part).items()}


def choose() -> Results:
    def without(*words: str) -> tuple[str, ...]:
        return tuple(term for term in COVERED if not any(word in term for word in words))

    designs = {
        "The default": COVERED,
        "No coverage": PLAIN,
        "No kinds of words": without("_number", "_name", "_negation"),
        "No products": without("*"),
        "No length of the evidence": without("length"),
        "With bigrams": (*COVERED, "missing_bigrams", "unread_bigrams"),
        "With positions": (*COVERED, "jumps"),
        "With the evidence's coverage": (*COVERED, "unread", "entailment*unread"),
    }
    found = {name: _unseen(XSMALL, terms, DEV) for name, terms in designs.items()}
    found |= {f"{n} passages": _unseen(XSMALL, COVERED, DEV, n) for n in (2, 5)}
    found |= {model: _unseen(model, COVERED, DEV) for model in (MINILM, BASE)}
    found["Release 0.2"] = _earlier(DEV)
    return {"methods": {name: described(drawn(_rows(DEV), each)) for name, each in found.items()}}


def typed() -> Results:
    """The default's head, with and without the share of a statement's words in each relation."""
    lexicon, untyped = Lexicon(packed_wordnet()), features.coverage

    def coverage(statement: str, evidence: str, index: SourceIndex) -> Features:
        words = words_of(statement) or [statement]
        found = lexicon.features([words_of(evidence) or [evidence]], [words])[1][0].sum(axis=0)
        shares = dict(zip(RELATIONS, (found / len(words)).tolist(), strict=True))
        return untyped(statement, evidence, index) | shares | {"any_antonym": shares["antonym"] > 0}

    designs = {
        "The default": (),
        "With every relation": RELATIONS,
        "With synonyms and more general words": ("synonym", "more_general"),
        "With antonyms and siblings": ("any_antonym", "sibling"),
    }
    with mock.patch.object(features, "coverage", coverage):
        found = {name: _unseen(XSMALL, (*COVERED, *own), DEV) for name, own in designs.items()}
    draws = {name: drawn(_rows(DEV), each) for name, each in found.items()}
    return {"gains": {name: gain(draws[name], draws["The default"]) for name in [*designs][1:]}}


def write_heads() -> None:
    for name, model in SHIPPED.items():
        heads.head(model, COVERED, EVERY_SET).save(HEADS / f"{name}.json")


def test() -> Results:
    supports = {"Release 0.2": _earlier(TEST), "Word overlap": _unseen(XSMALL, OVERLAP, TEST)}
    for model in MODELS:
        supports[f"{model} without coverage"] = _unseen(model, PLAIN, TEST)
        supports[model] = _unseen(model, COVERED, TEST)
    for name, model in SHIPPED.items():
        own = heads.head(model, COVERED, EVERY_SET)
        supports[f"{name.capitalize()}, as shipped"] = {
            each: [example.support(own) for example in examples(model, each, TEST)]
            for each in SCORED
        }
    rows, few = _rows(TEST), _rows(TEST, FEW)
    draws = {name: drawn(rows, each) for name, each in supports.items()}
    draws["Release 0.2, best threshold"] = drawn(rows, _earlier(TEST), _best_threshold())
    gains = {f"{m}, by coverage": gain(draws[m], draws[f"{m} without coverage"]) for m in MODELS}
    gains |= {
        f"{m}, over release 0.2": gain(draws[m], draws["Release 0.2"]) for m in SHIPPED.values()
    }

    slow: dict[str, Supports] = {
        way: {n: best_premise(backend(XSMALL), way, few[n]) for n in few} for way in WAYS
    }
    slow |= {name: supports[name] for name in (XSMALL, "Release 0.2")}
    return {
        "rows": {name: len(each) for name, each in rows.items()},
        "methods": {name: described(each) for name, each in draws.items()},
        "gains": gains,
        "few": {name: described(drawn(few, each)) for name, each in slow.items()},
        "spans": {model: _spans(model) for model in SHIPPED.values()},
        "by_claims": _by_claims(),
        "calibrated": {name: _calibrated(name) for name in MAIN},
    }


def _best_threshold() -> float:
    """For the earlier release, by the mean balanced accuracy of the development rows."""
    golds = {name: [row["label"] == "supported" for row in own] for name, own in _rows(DEV).items()}
    supports = _earlier(DEV)

    def accuracy(threshold: float) -> float:
        passed = {name: [each >= threshold for each in own] for name, own in supports.items()}
        return sum(agreement(golds[n], supports[n], passed[n])["balanced_accuracy"] for n in golds)

    return max(1 / (1 + numpy.exp(numpy.arange(-5, 7, 0.25))), key=accuracy)


def _spans(model: str) -> dict[str, float]:
    rows, own = sample("RAGTruth", TEST), heads.head(model, COVERED, unrelated("RAGTruth"))
    checked = heads.checker(model, own)(heads.documents(rows))
    return span_scores(
        rows, [[s for claim in each.failing for s in claim["spans"]] for each in checked]
    )


def _by_claims() -> Results:
    """The supported texts of all sets, by their number of statements."""
    found: dict[str, list[float]] = {"1": [], "2 to 4": [], "5 or more": []}
    for name in SCORED:
        pairs = zip(examples(XSMALL, name, TEST), unseen(XSMALL, COVERED, name, TEST), strict=True)
        for (statements, gold, *_), support in pairs:
            if gold:
                found[list(found)[(len(statements) > 1) + (len(statements) > 4)]].append(support)
    return {
        name: {
            "texts": len(own),
            "support": numpy.mean(own),
            "false_alarms": numpy.mean(numpy.less(own, 0.5)),
        }
        for name, own in found.items()
    }


def _calibrated(name: str) -> dict[str, float]:
    """A head that never saw the set is given a few of its development rows."""
    start = heads.head(XSMALL, COVERED, unrelated(name))
    own = adapted(start, examples(XSMALL, name, DEV)[:LABELLED], DEFAULT_MISS_RATE)
    scored = examples(XSMALL, name, TEST)
    supports = [each.support(own) for each in scored]
    return agreement([e.gold for e in scored], supports, [s >= own.threshold for s in supports])


if __name__ == "__main__":
    (part,) = sys.argv[1:]
    parts = {"choose": choose, "heads": write_heads, "test": test, "speed": costs.measured}
    parts["typed"] = typed
    if results := parts[part]():
        output = Path(__file__).with_name("results") / f"documents_{part}.json"
        output.write_text(json.dumps(results, separators=(",", ":")) + "\n")
