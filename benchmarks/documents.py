"""
Measures `check` on both QAGS sets, into benchmarks/results/: documents.py choose|test|scale

`choose` tries numbers of sentences on the first third of each set's articles, and `test` compares
the methods on the rest. `scale` checks 100 claims against 100,000 words.
"""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise, product
from pathlib import Path
from typing import Union

import numpy
from allennlp.common import JsonDict
from allennlp_coverage.checking.showing import SUPPORTED, labelled
from measures.timing import peak_megabytes, seconds

import allennlp_coverage
from allennlp_coverage import Model
from allennlp_coverage.checking.checker import Checker
from allennlp_coverage.checking.documents import Document, DocumentReader
from allennlp_coverage.checking.evidence import SourceIndex, spelled
from allennlp_coverage.common.predictions import DEFAULT_EVIDENCE
from allennlp_coverage.scoring.pairs import Answers, ClassScores
from allennlp_coverage.study.scores import compare
from allennlp_coverage.text.sentences import WORD, share_within

MODEL = "cross-encoder/nli-deberta-v3-xsmall"
SETS = {"CNN/DM": "cnndm", "XSum": "xsum"}
OURS = "Coverage's evidence"
# The methods take turns on so many articles, so that a change in the machine's load hits all.
_TURN = 16


def articles(name: str, first_third: bool) -> list[Document]:
    found = DocumentReader().read(f"data/documents/qags_mturk_{SETS[name]}.jsonl")
    return found[: len(found) // 3] if first_third else found[len(found) // 3 :]


def pairs(documents: list[Document]) -> list[dict[str, str]]:
    return [
        {"premise": each.source, "hypothesis": claim.of(each.text)}
        for each in documents
        for claim in each.claims
    ]


def bigram_overlap(documents: list[Document]) -> list[float]:
    def bigrams(text: str) -> list[tuple[str, str]]:
        return list(pairwise(map(spelled, WORD.findall(text))))

    return [share_within(bigrams(p["hypothesis"]), bigrams(p["premise"])) for p in pairs(documents)]


def cut_source(model: Model, documents: list[Document]) -> list[float]:
    return [each["probabilities"]["entailment"] for each in model.predict_many(pairs(documents))]


def checked(model: Model, evidence: Union[int, str], documents: list[Document]) -> list[float]:
    return [each for _, each in labelled(documents, Checker(model.backend, evidence)(documents))]


def auc_by_row(supports: list[float], documents: list[Document]) -> numpy.ndarray:
    golds = [str(gold) for each in documents for gold in each.golds]
    chances = numpy.column_stack([supports, 1 - numpy.array(supports)])
    return ClassScores(Answers(golds, ["True", "False"], chances), golds).by_row("auc_True")[None]


def choose() -> JsonDict:
    model, rows = allennlp_coverage.load(MODEL), []
    for count in (1, 2, 3, 5):
        row: JsonDict = {"evidence": count}
        for name in SETS:
            documents = articles(name, first_third=True)
            row[name] = auc_by_row(checked(model, count, documents), documents).mean()
        rows.append(row)
        print(row, flush=True)
    return {"settings": rows}


def test() -> JsonDict:
    model = allennlp_coverage.load(MODEL)
    cutting = allennlp_coverage.load(MODEL, {"model.truncate": True})
    methods: dict[str, Callable[[list[Document]], list[float]]] = {
        "Bigram overlap": bigram_overlap,
        "The source, cut": partial(cut_source, cutting),
        "Every sentence": partial(checked, model, "all"),
        OURS: partial(checked, model, DEFAULT_EVIDENCE),
    }
    return {name: _compare(methods, articles(name, first_third=False)) for name in SETS}


def _compare(
    methods: dict[str, Callable[[list[Document]], list[float]]], documents: list[Document]
) -> JsonDict:
    supports, times = {name: list[float]() for name in methods}, dict.fromkeys(methods, 0.0)
    for start, name in product(range(0, len(documents), _TURN), methods):
        begun = time.process_time()
        supports[name] += methods[name](documents[start : start + _TURN])
        times[name] += time.process_time() - begun
    golds = numpy.array([gold for each in documents for gold in each.golds])
    clusters = numpy.array([n for n, each in enumerate(documents) for _ in each.claims])
    rows, results = {name: auc_by_row(each, documents) for name, each in supports.items()}, {}
    for name, own in rows.items():
        passed = numpy.array(supports[name]) >= SUPPORTED
        results[name] = {
            "auc": compare(own, 0 * own, clusters)[:3],
            "gain_of_ours": compare(rows[OURS], own, clusters)[:3],
            "time": times[name] / times["Every sentence"],
            "unsupported_passed": passed[~golds].mean(),
            "supported_flagged": 1 - passed[golds].mean(),
        }
    return {"claims": len(golds), "supported": int(golds.sum()), "methods": results}


def scale() -> JsonDict:
    model = allennlp_coverage.load(MODEL)
    documents = [each for name in SETS for first in (True, False) for each in articles(name, first)]
    source = " ".join(" ".join(each.source for each in documents).split()[:100_000])
    claims = [each["hypothesis"] for each in pairs(documents)[:100]]
    rows = [{"source": source, "text": claims}]
    picking = seconds(
        lambda: list(map(partial(SourceIndex(source).pick, most=DEFAULT_EVIDENCE), claims))
    )
    whole = seconds(lambda: model.check_many(rows))
    return {
        "share_of_picking": picking / whole,
        "seconds": whole,
        "peak_gb": peak_megabytes() / 1e3,
    }


if __name__ == "__main__":
    found = {"choose": choose, "test": test, "scale": scale}[sys.argv[1]]()
    output = Path(__file__).with_name("results") / f"documents_{sys.argv[1]}.json"
    output.write_text(json.dumps(found, indent=1) + "\n")
