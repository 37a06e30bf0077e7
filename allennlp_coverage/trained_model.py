"""What `allennlp_coverage.load` returns."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Optional, Union, cast

from allennlp.common.checks import ConfigurationError
from allennlp.data import DataLoader
from allennlp.evaluation import Evaluator
from allennlp.models.archival import Archive
from allennlp.predictors import Predictor
from more_itertools import chunked

from allennlp_coverage.common import notices
from allennlp_coverage.common.predictions import Prediction
from allennlp_coverage.common.quiet import quiet
from allennlp_coverage.data.formats.errors import InputError
from allennlp_coverage.data.formats.given_rows import Data, Path, mappings_of, paths_of, write_rows
from allennlp_coverage.data.readers.row_reader import Row
from allennlp_coverage.explain.explanation import Explanation, explain_rows
from allennlp_coverage.predictors.row_predictor import RowPredictor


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
        self.model, self._archive = archive.model, archive
        self.predictor = cast(RowPredictor, Predictor.from_archive(archive, kind))

    def predict(self, **texts: str) -> Prediction:
        return cast(Prediction, self.predictor.predict_json(texts))

    def predict_many(self, rows: Data, batch_size: int = 64) -> Iterator[Prediction]:
        """A prediction for each row of a file, a DataFrame, a Dataset or some dicts."""
        if batch_size < 1:
            raise ValueError(f"batch_size must be at least 1, not {batch_size}.")
        batches = chunked(self._rows(rows), batch_size)
        return (each for batch in batches for each in self.predictor.predict_rows(batch))

    def evaluate(self, rows: Data) -> dict[str, float]:
        """The metrics of `allennlp evaluate`. Its warnings are printed."""
        config = self._archive.config.duplicate()
        options = config.get("validation_data_loader", None) or config["data_loader"]
        reader = self._archive.validation_dataset_reader
        with notices.repeated(), quiet(), _as_files(rows) as path:
            device = self.model._get_prediction_device()
            evaluator = Evaluator.from_params(config.pop("evaluation", {}), cuda_device=device)
            loader = DataLoader.from_params(options, reader=reader, data_path=path)
            loader.index_with(self.model.vocab)
            self.model.get_metrics(reset=True)  # Predictions count too, where they have answers.
            return evaluator(self.model, loader)

    def explain(self, compare: Optional["TrainedModel"] = None, **texts: str) -> Explanation:
        """The answer with its coverage. It shows itself in a notebook, and under `print`."""
        return self.explain_many([texts], compare)

    def explain_many(
        self,
        rows: Data,
        compare: Optional["TrainedModel"] = None,
        limit: int = 20,
    ) -> Explanation:
        """The first `limit` rows. With a model to `compare`, those where they differ come first."""
        models = [(each.name, each.predictor) for each in (self, compare) if each is not None]
        return explain_rows(models, self._rows(rows), limit)

    def _rows(self, rows: Data) -> Iterator[Row]:
        if (paths := paths_of(rows)) is not None:
            return self.predictor.read_rows([*paths])
        numbered = enumerate(mappings_of(rows), start=1)
        return (self.predictor.parse(row, f"row {number}") for number, row in numbered)


@contextmanager
def _as_files(rows: Data) -> Iterator[Union[str, list[str]]]:
    if (paths := paths_of(rows)) is not None:
        yield paths[0] if len(paths) == 1 else paths
        return
    with tempfile.TemporaryDirectory() as scratch:
        with open(path := os.path.join(scratch, "rows"), "wb") as file:
            write_rows(rows, file)
        try:
            yield path
        except InputError as error:
            text = str(error).replace(f"{path}, line", "row").replace(path, "The rows")
            raise InputError(text) from None
