"""Tests of what the network relies on, on the model-labelled development rows."""

from collections.abc import Sequence
from typing import Any
from unittest import mock

from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.checking.scorers.trained import coverage
from checkers import recipe
from checkers.outputs import supports_of
from checkers.scores import described, drawn, gain
from checkers.sets import CHAT, DEV, HARD, Row, sample, whole
from checkers.training import trained

_BLIND_ROWS = 1200
_DERIVED = "Answers that calculate"


def _blinded(rows: Sequence[Row]) -> list[Row]:
    return [row | {"source": "Nothing."} for row in rows]


def without_sources() -> dict[str, Any]:
    """
    The scores of a model that is trained and tested on the answers alone.

    It is at chance, unless an answer's style gives its label away.
    """

    def training_rows() -> list[Row]:
        rows = [row for row in recipe.round_rows(1) if row["domain"] in recipe.VERSIONS[1]]
        return _blinded(rows[:_BLIND_ROWS])

    head = trained("blind", training_rows, coverage="none")
    rows = {name: sample(name, DEV) for name in (*CHAT, HARD)}
    supports = {name: supports_of(head, _blinded(own)) for name, own in rows.items()}
    return {"Trained without sources": described(drawn(rows, supports))}


def derived_numbers(head: Head) -> dict[str, Any]:
    """What the feature `derived_number` gains on answers that calculate, against turning it off."""
    every = (row for name in CHAT for row in whole(name, DEV))
    rows = [row for row in every if any(kind == "derived" for *_, kind in row["parts"])]
    with_feature = drawn({_DERIVED: rows}, {_DERIVED: supports_of(head, rows)})
    with mock.patch.object(coverage, "is_derived", return_value=False):
        without = drawn({_DERIVED: rows}, {_DERIVED: supports_of(head, rows)})
    return {"Derived numbers": gain(with_feature, without)}
