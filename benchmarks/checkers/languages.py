"""The shipped checkers in other languages. No choice was made on these sets' rows."""

import random
from collections.abc import Iterator
from typing import Any

from more_itertools import map_reduce

from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.checking.tasks import Planner
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.runtime.checkers import HEADS
from allennlp_coverage.text.languages import ENGLISH
from checkers import answers
from checkers.outputs import documents_of, scorer_of, span_scores_of, supports_of
from checkers.scores import described, drawn, gain
from checkers.sets import DATA, DEV, FITTED, LANGUAGE_FILES, TEST, Row, joined, lines, sample

CHECKERS = ("default", "multilingual")
_NAMES = {"en": "English", "de": "German", "es": "Spanish", "fr": "French", "hi": "Hindi"}
# The most supported rows of JHARS and unsupported ones of Mu-SHROOM. The rare label stays whole.
_OF_THE_COMMON_LABEL = 150
# The other sources among which an answer's own source must be found.
_DISTRACTORS = 20


def _public(name: str) -> list[Row]:
    return lines(DATA / "languages" / f"{name}_test.jsonl.gz")


def _with_fewer(label: str, rows: list[Row]) -> list[Row]:
    """The rows, with only a sample of those that have the commoner `label`."""
    common = [row for row in rows if row["label"] == label]
    others = [row for row in rows if row["label"] != label]
    return others + random.Random(0).sample(common, _OF_THE_COMMON_LABEL)


def _sets() -> dict[str, list[Row]]:
    by_language = map_reduce(_public("memerag"), lambda row: row["language"])
    hard = lines(answers.FOLDER / "hard_dev.jsonl")
    sets = {f"MEMERAG, {name}": by_language[code] for code, name in _NAMES.items()}
    sets["JHARS, Japanese"] = _with_fewer("supported", _public("jhars"))
    sets["Mu-SHROOM, seven languages"] = _with_fewer("unsupported", _public("mushroom"))
    for name, kind in (("three languages", "other_language"), ("across two", "cross_language")):
        rows = [row | {"group": row["id"]} for row in hard if row["kind"] == kind]
        sets[f"Hard answers, {name}"] = rows
    names = ("European", "Asian", "across two")
    for name, file in zip(names, LANGUAGE_FILES, strict=True):
        sets[f"Chat answers, {name}"] = list(answers.measured_rows([file], TEST))
    return sets


def _share_refused(rows: list[Row]) -> float:
    """The share of the rows that a checker for English refuses."""
    planner, refused = Planner(readable=[ENGLISH]), 0
    for document in documents_of(rows):
        try:
            planner.plan(document)
        except InputError:
            refused += 1
    return refused / len(rows)


def found_among_others(head: Head, file: str, part: str) -> Iterator[bool]:
    """For each true answer, whether its source is read when others of its language surround it."""
    scorer = scorer_of(head.model, head.adapter)
    planner = Planner(divider=scorer.divider)
    every = [source for each in LANGUAGE_FILES for source in answers.sources(each, answers.TRAIN)]
    for source in answers.sources(file, part):
        alike = [each for each in every if each.name[:3] == source.name[:3] and each != source]
        others = [joined({"source": each.passages}) for each in alike[:_DISTRACTORS]]
        for answer in source.answers:
            row = answers.row_of(source, [(answer, {})])
            (document,) = documents_of([row | {"source": [*others, joined(row)]}])
            task = planner.plan(document).overall
            read = {number for window in scorer.windows.of(task) for number in window.passages}
            yield any(task.sources.passages[number].own.source == len(others) for number in read)


def measured() -> dict[str, Any]:
    """
    The scores of both checkers on each set.

    `default` is made to answer every row here. `refused` is the share that it would refuse in use.
    """
    sets = _sets()
    heads = {name: Head.read(HEADS / f"{name}.json") for name in CHECKERS}
    draws = {
        checker: drawn(sets, {name: supports_of(head, rows) for name, rows in sets.items()})
        for checker, head in heads.items()
    }
    english = [row for name in FITTED for row in sample(name, DEV)]
    mushroom = sets["Mu-SHROOM, seven languages"]
    found = {
        file: list(found_among_others(heads["multilingual"], file, TEST)) for file in LANGUAGE_FILES
    }
    return {
        "rows": {name: len(rows) for name, rows in sets.items()},
        "methods": {checker: described(each) for checker, each in draws.items()},
        "gains": {"multilingual, over default": gain(draws["multilingual"], draws["default"])},
        "refused": {name: _share_refused(rows) for name, rows in sets.items()}
        | {"English development rows": _share_refused(english)},
        "spans": {checker: span_scores_of(head, mushroom) for checker, head in heads.items()},
        "found": {file: {"answers": len(own), "found": sum(own)} for file, own in found.items()},
    }
