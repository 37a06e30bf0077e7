"""Checkers on larger bases, which learn from a sample of the default checker's rows."""

import random
from functools import partial

from allennlp_coverage.checking.scorers.head import Head
from checkers import recipe
from checkers.sets import LANGUAGE_FILES, Row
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


def english() -> Head:
    rows = partial(recipe.short_rows, _FOR_ENGLISH, seed=1)
    return trained("english_base", rows, name=ENGLISH_BASE, lr=_RATE)


def multilingual() -> Head:
    return trained("multilingual", _multilingual_rows, name=MULTILINGUAL_BASE, lr=_RATE)


def _multilingual_rows() -> list[Row]:
    foreign = recipe.answer_rows(dict.fromkeys(LANGUAGE_FILES, _VERSIONS), random.Random(1))
    return [*recipe.short_rows(_FOR_MULTILINGUAL, seed=1), *map(recipe.for_training, foreign)]
