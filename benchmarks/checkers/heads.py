"""Heads that are fitted to development rows, and the supports that they give."""

from collections.abc import Sequence
from functools import cache

from allennlp_coverage.checking.checker import Checker
from allennlp_coverage.checking.documents import Document, DocumentReader
from allennlp_coverage.checking.fitting import Example, examples_of, fit
from allennlp_coverage.checking.scorers.head import BIAS, Head
from allennlp_coverage.common.predictions import DEFAULT_EVIDENCE
from allennlp_coverage.training.from_python import call_function
from checkers.outputs import MODELS, backend
from checkers.sets import DEV, Row, sample, unrelated

_CONFIGS = {
    preset: call_function("checker", {"train": "", "coverage": preset})["model"]
    for preset in ("none", "recommended")
}
PLAIN, COVERED = (tuple(each["weights"]) for each in _CONFIGS.values())
OVERLAP = (BIAS, "missing")


def documents(rows: Sequence[Row]) -> list[Document]:
    keys = ("source", "text", "question", "label")
    return list(DocumentReader().read([{k: row[k] for k in keys if k in row} for row in rows]))


def checker(model: str, head: Head) -> Checker:
    return Checker(backend(model), head)


@cache
def examples(model: str, name: str, part: str, evidence: int = DEFAULT_EVIDENCE) -> list[Example]:
    rows = documents(sample(name, part))
    return list(examples_of(checker(model, Head("", {})), rows, name, evidence))


@cache
def head(
    model: str, terms: Sequence[str], names: Sequence[str], evidence: int = DEFAULT_EVIDENCE
) -> Head:
    """Trained on those sets, as the config function `checker` would."""
    known = [each for name in names for each in examples(model, name, DEV, evidence)]
    start = dict.fromkeys(terms, 0.0)
    return Head(MODELS[model], fit(known, start, _CONFIGS["recommended"]["penalty"]))


def unseen(
    model: str, terms: Sequence[str], name: str, part: str, evidence: int = DEFAULT_EVIDENCE
) -> list[float]:
    """A set's supports, by a head that was trained without it."""
    own = head(model, terms, unrelated(name), evidence)
    return [each.support(own) for each in examples(model, name, part, evidence)]
