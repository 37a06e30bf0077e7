"""Checkers on larger bases, which learn from a sample of the default checker's rows."""

import random
from functools import partial
from typing import Any

from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.runtime.checkers import HEADS
from checkers import recipe
from checkers.heads import WITH_LENGTH, Heads
from checkers.scores import described, drawn, gain
from checkers.sets import DEV, FITTED, FOREIGN, LANGUAGE_FILES, Row, sample
from checkers.training import trained

ENGLISH_BASE = "cross-encoder/nli-deberta-v3-base@6c749ce3425cd33b46d187e45b92bbf96ee12ec7"
MULTILINGUAL_BASE = (
    "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
    "@b5113eb38ab63efdd7f280f8c144ea8b13f978ce"
)
_RATE = 7e-4
# The rows of each of the default's rounds that a checker learns from.
_FOR_ENGLISH, _FOR_MULTILINGUAL = 1200, 900
# How often the answers in other languages are written, each time with other errors.
_VERSIONS = 3
# The development rows of each set that a head is fitted to, and that the checkers are compared on.
_DEV_ROWS = 100


def english() -> Head:
    rows = partial(recipe.short_rows, _FOR_ENGLISH, seed=1)
    return trained("english_base", rows, name=ENGLISH_BASE, lr=_RATE)


def multilingual() -> Head:
    return trained("multilingual", _multilingual_rows, name=MULTILINGUAL_BASE, lr=_RATE)


def _multilingual_rows() -> list[Row]:
    foreign = recipe.answer_rows(dict.fromkeys(LANGUAGE_FILES, _VERSIONS), random.Random(1))
    return [*recipe.short_rows(_FOR_MULTILINGUAL, seed=1), *map(recipe.for_training, foreign)]


def with_multilingual_head() -> Head:
    """
    The checker `multilingual`.

    Its head weighs no missing word, since a text in another language misses them all.
    """
    return Heads(multilingual(), _DEV_ROWS).fitted(WITH_LENGTH, (*FITTED, FOREIGN))


def measured() -> dict[str, Any]:
    """
    The scores of the three bases, each with a head that was fitted to the rows it is scored on.
    """
    heads = {
        "Default": Heads(Head.read(HEADS / "default.json"), _DEV_ROWS).fitted(),
        "Multilingual": Head.read(HEADS / "multilingual.json"),
        "A larger English base": Heads(english(), _DEV_ROWS).fitted(),
    }
    rows = {name: sample(name, DEV, _DEV_ROWS) for name in FITTED}
    draws = {}
    for checker, head in heads.items():
        scorer = Heads(head, _DEV_ROWS)
        draws[checker] = drawn(rows, {name: scorer.supports(head, name, DEV) for name in rows})
    default = draws["Default"]
    return {
        "methods": {checker: described(each) for checker, each in draws.items()},
        "gains": {name: gain(each, default) for name, each in draws.items() if each is not default},
    }
