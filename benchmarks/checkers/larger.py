"""Checkers on larger bases, which learn from a sample of the default checker's rows."""

from functools import partial

from allennlp_coverage.checking.scorers.head import Head
from checkers import recipe
from checkers.training import trained

ENGLISH_BASE = "cross-encoder/nli-deberta-v3-base@6c749ce3425cd33b46d187e45b92bbf96ee12ec7"
MULTILINGUAL_BASE = (
    "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
    "@b5113eb38ab63efdd7f280f8c144ea8b13f978ce"
)
_ROWS_OF_A_ROUND, _RATE = 1200, 7e-4


def in_english(run: str, base: str) -> Head:
    rows = partial(recipe.short_rows, _ROWS_OF_A_ROUND, seed=1)
    return trained(run, rows, name=base, lr=_RATE)
