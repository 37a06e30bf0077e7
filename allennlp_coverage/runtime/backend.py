"""The seam between a network, whatever runs it, and all that is done with its answers."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Optional, Protocol

from allennlp_coverage.common.predictions import Losses, Prediction
from allennlp_coverage.rows.labels import LABELS
from allennlp_coverage.rows.pairs import NliPair
from allennlp_coverage.rows.row_source import RowSource


class Backend(Protocol):
    """What a `Model` needs of its network, whether torch or ONNX Runtime runs that."""

    # The labels that it chooses from. A model for questions has none.
    labels: Sequence[str]
    language: str
    source: RowSource

    def fits(self, row: NliPair) -> bool:
        """Whether the network can read the pair whole."""

    def predict(self, rows: Sequence[Any], losses: Optional[Losses] = None) -> list[Prediction]:
        """Answers each row. If `losses` is given, the rows are labelled and their loss joins it."""

    def metrics(self) -> Any:
        """A new `NliMetrics` or `QaMetrics`."""


class DeferredBackend:
    """
    A backend that is loaded on its first use.

    A trained checker has its base model behind one, since checking does not need that model.
    """

    labels, language = LABELS, "en"

    def __init__(self, load: Callable[[], Backend]) -> None:
        self._load = load

    @cached_property
    def _loaded(self) -> Backend:
        return self._load()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loaded, name)
