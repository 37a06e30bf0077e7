"""How often the passages that people marked as a claim's evidence are among those that are read."""

import random
from collections.abc import Sequence
from statistics import fmean

from allennlp_coverage.checking.scorers.trained.windows import Windows
from allennlp_coverage.checking.tasks import Planner
from allennlp_coverage.common.predictions import DEFAULT_EVIDENCE
from allennlp_coverage.text.terms import Terms
from checkers.outputs import documents_of
from checkers.sets import DATA, DEV, Row, lines, whole

_ROWS = 150
# A marked sentence counts as read if this share of its triples of words is.
_ENOUGH = 0.5


def measured(windows: Windows) -> dict[str, dict[str, float]]:
    """The recall of marked evidence in each set, on supported rows that were never trained on."""
    contracts = lines(DATA / "training" / "contractnli_train.jsonl.gz")
    random.Random(0).shuffle(contracts)
    sets = {name: whole(name, DEV) for name in ("DeFacto", "WiCE")} | {"ContractNLI": contracts}
    return {name: _of_set(rows, windows) for name, rows in sets.items()}


def _of_set(rows: Sequence[Row], windows: Windows) -> dict[str, float]:
    rows = [row for row in rows if row["label"] == "supported" and row.get("evidence")][:_ROWS]
    planner, in_window, in_passages = Planner("en"), list[bool](), list[bool]()
    for row, document in zip(rows, documents_of(rows), strict=True):
        task = planner.plan(document).overall
        read = sorted({number for each in windows.of(task) for number in each.passages})
        picked = sorted(task.sources.pick(row["text"], DEFAULT_EVIDENCE))
        for found, numbers in ((in_window, read), (in_passages, picked)):
            text = " ".join(task.sources.passages[number].text for number in numbers)
            found += _are_within(row["evidence"], text)
    return {
        "marked_sentences": len(in_window),
        "in_the_window": fmean(in_window),
        "in_three_passages": fmean(in_passages),
    }


def _are_within(marked: Sequence[str], text: str) -> list[bool]:
    known = _triples(text)
    return [len(own & known) >= _ENOUGH * len(own) for own in map(_triples, marked) if own]


def _triples(text: str) -> set[tuple[str, ...]]:
    words = Terms().words_of(text.lower())
    return set(zip(words, words[1:], words[2:], strict=False))
