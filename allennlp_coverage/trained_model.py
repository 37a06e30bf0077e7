"""What `allennlp_coverage.load` returns."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Optional, Union, cast

from allennlp.common.checks import ConfigurationError
from allennlp.models.archival import Archive
from allennlp.predictors import Predictor
from more_itertools import chunked

from allennlp_coverage.common.predictions import Prediction
from allennlp_coverage.data.readers.row_reader import Row
from allennlp_coverage.explain.explanation import Explanation, explain_rows
from allennlp_coverage.predictors.row_predictor import RowPredictor

Path = Union[str, "os.PathLike[str]"]
Rows = Union[Path, Iterable[Mapping[str, object]]]


class TrainedModel:
    """
    Texts go by name, since the two tasks order them differently: `premise` and `hypothesis`, or
    `passage` and `question`. Predictions have the keys of `allennlp predict`.
    """

    def __init__(self, archive: Archive, name: Path) -> None:
        kind = archive.model.default_predictor
        if kind is None or not issubclass(Predictor.resolve_class_name(kind)[0], RowPredictor):
            raise ConfigurationError(
                f"{name} holds a {type(archive.model).__name__}, which is no model of "
                "allennlp-coverage. Use `allennlp predict` or AllenNLP's own `Predictor`."
            )
        self.name = os.fspath(name)
        self.model = archive.model
        self.predictor = cast(RowPredictor, Predictor.from_archive(archive, kind))

    def predict(self, **texts: str) -> Prediction:
        return cast(Prediction, self.predictor.predict_json(texts))

    def predict_many(self, rows: Rows, batch_size: int = 64) -> Iterator[Prediction]:
        """A prediction for each mapping, or for each row of a file in any layout."""
        if batch_size < 1:
            raise ValueError(f"batch_size must be at least 1, not {batch_size}.")
        batches = chunked(self._rows(rows), batch_size)
        return (each for batch in batches for each in self.predictor.predict_rows(batch))

    def explain(self, compare: Optional["TrainedModel"] = None, **texts: str) -> Explanation:
        """The answer with its coverage. It shows itself in a notebook, and under `print`."""
        return self.explain_many([texts], compare)

    def explain_many(
        self,
        rows: Rows,
        compare: Optional["TrainedModel"] = None,
        limit: int = 20,
    ) -> Explanation:
        """The first `limit` rows. With a model to `compare`, those where they differ come first."""
        models = [(each.name, each.predictor) for each in (self, compare) if each is not None]
        return explain_rows(models, self._rows(rows), limit)

    def _rows(self, rows: Rows) -> Iterator[Row]:
        if isinstance(rows, (str, os.PathLike)):
            return self.predictor.read_rows(rows)
        return (self.predictor.parse(row, f"row {number}") for number, row in enumerate(rows, 1))
