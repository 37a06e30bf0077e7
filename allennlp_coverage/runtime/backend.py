"""The seam between a network, whatever runs it, and all that is done with its answers."""

from collections.abc import Sequence
from typing import Any, Optional, Protocol

from allennlp_coverage.common.predictions import Losses, Prediction
from allennlp_coverage.rows.pairs import NliPair
from allennlp_coverage.rows.row_source import RowSource


class Backend(Protocol):
    # A model for questions has none.
    labels: Sequence[str]
    language: str
    source: RowSource

    def fits(self, row: NliPair) -> bool:
        """Whether the network can read the pair whole."""

    def predict(self, rows: Sequence[Any], losses: Optional[Losses] = None) -> list[Prediction]:
        """With `losses`, the rows are labelled, and their loss is added to it."""

    def metrics(self) -> Any:
        """A new `NliMetrics` or `QaMetrics`."""
