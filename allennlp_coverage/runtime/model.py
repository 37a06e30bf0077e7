"""What `allennlp_coverage.load` returns."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Optional, Union

import numpy
from more_itertools import chunked, flatten

from allennlp_coverage.common import notices
from allennlp_coverage.common.display import encodable
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.files import check_batch_size
from allennlp_coverage.common.predictions import (
    DEFAULT_EVIDENCE,
    CheckedText,
    Losses,
    Prediction,
    answer_of,
)
from allennlp_coverage.rows.backend import Backend
from allennlp_coverage.rows.schema import Options
from allennlp_coverage.rows.source import Row, as_part
from allennlp_coverage.rows.splits import TEST, VALIDATION
from allennlp_coverage.scoring.metrics import warn_of_one_answer
from allennlp_coverage.scoring.pairs import Answers
from allennlp_coverage.tables.given_rows import Data
from allennlp_coverage.text.batching import ROWS_AT_ONCE

if TYPE_CHECKING:
    from allennlp_coverage.explain.explanation import Explanation


class Model:
    """
    Texts go by name, since the two tasks order them differently: `premise` and `hypothesis`, or
    `passage` and `question`. Predictions have the keys of `allennlp predict`.

    `rows` are a file, a list of files, a DataFrame, a Dataset or some dicts. `reader` has options
    that describe them, such as `numeric_labels`.
    """

    def __init__(self, backend: Backend, name: str, expectation: object = None) -> None:
        """A model that `calibrate` returns has an `expectation`."""
        self.backend, self.name, self.expectation = backend, name, expectation
        self.labels, self.language = list(backend.labels), backend.language
        self._unlabelled = backend.source.for_prediction()

    def predict(self, **texts: str) -> Prediction:
        return self.backend.predict([self._unlabelled.parse(texts)])[0]

    def predict_many(
        self, rows: Data, batch_size: int = ROWS_AT_ONCE, reader: Optional[Options] = None
    ) -> Iterator[Prediction]:
        check_batch_size(batch_size)
        found = self._unlabelled.with_options(reader).rows(rows)
        return flatten(map(self.backend.predict, chunked(found, batch_size)))

    def answer(self, rows: Iterable[Row], losses: Optional[Losses] = None) -> Answers:
        """For rows that have been read. It has probabilities if each prediction has."""
        given, chances = [], []
        for batch in chunked(rows, ROWS_AT_ONCE):
            for found in self.backend.predict(batch, losses):
                given.append(answer_of(found))
                chances.append(found.get("probabilities", {}))
        if not all(chances):
            return Answers(given)
        labels = list(dict.fromkeys(flatten(chances)))
        table = numpy.array([[row.get(label, 0) for label in labels] for row in chances])
        return Answers(given, labels, table)

    def evaluate(self, rows: Data, reader: Optional[Options] = None) -> dict[str, float]:
        """The metrics of `allennlp evaluate`. Its warnings are printed."""
        metrics, losses = self.backend.metrics(), Losses()
        with notices.repeated(), as_part(rows, TEST) as part:
            labelled: Iterator[Any] = self.backend.source.with_options(reader).read(part)
            for batch in chunked(labelled, ROWS_AT_ONCE):
                given, _, chances = self.answer(batch, losses)
                if self.labels:
                    golds, groups = [row.label for row in batch], [row.groups for row in batch]
                    metrics(given, golds, groups, chances)
                else:
                    metrics(given, [row.golds for row in batch])
            scores = metrics.get_metric(reset=True)
            warn_of_one_answer(scores, "The model")
        if terms := sum(count for _, count in losses):
            scores["loss"] = sum(loss * count for loss, count in losses) / terms
        return scores | (part.left_out or {})

    def check(
        self, *, source: str, text: str, evidence: Union[int, str] = DEFAULT_EVIDENCE
    ) -> CheckedText:
        """
        How well a source of any length supports each sentence of a text. `evidence` is the most
        sentences of the source that are read together, or "all" to read every one alone.
        """
        return self.check_many([{"source": source, "text": text}], evidence)[0]

    def check_many(
        self, rows: Data, evidence: Union[int, str] = DEFAULT_EVIDENCE
    ) -> list[CheckedText]:
        """The same for each row with a `source` and a `text`."""
        # Here, so that prediction needs none of their libraries.
        from allennlp_coverage.checking.checker import Checker
        from allennlp_coverage.checking.documents import DocumentReader

        documents = DocumentReader(self.language, labelled=False).read(rows)
        return Checker(self.backend, evidence, self.language)(documents)

    def explain(self, compare: Optional["Model"] = None, **texts: str) -> "Explanation":
        """The answer with its coverage. It shows itself in a notebook, and under `print`."""
        return self.explain_many([texts], compare)

    def explain_many(
        self, rows: Data, compare: Optional["Model"] = None, limit: int = 20
    ) -> "Explanation":
        """The first `limit` rows. With a model to `compare`, those where they differ come first."""
        from allennlp_coverage.explain.explanation import explain_rows

        models = [(each.name, each._original("explain")) for each in (self, compare) if each]
        return explain_rows(models, self._unlabelled.rows(rows), limit)

    def calibrate(self, rows: Data, reader: Optional[Options] = None) -> "Model":
        """
        A model with a temperature and class biases that are fitted to labelled `rows`. It prints
        what to expect of it. This model stays as it is, and `save` writes the new one.
        """
        original = self._original("calibrate")
        if not self.labels:
            raise InputError(f"{self.name} gives no label, so it cannot be calibrated.")
        with notices.repeated(), as_part(rows, VALIDATION) as part:
            labelled: Sequence[Any] = list(original.source.with_options(reader).read(part))
        golds = [row.label for row in labelled]
        backend, expectation = original.calibrated(self.answer(labelled), golds)
        print(encodable(str(expectation), sys.stdout))
        return Model(backend, f"{self.name}, calibrated", expectation)

    def save(self, path: Union[str, "os.PathLike[str]"]) -> None:
        """Writes an ordinary archive."""
        self._original("save").save(Path(path).expanduser())

    @property
    def model(self) -> Any:
        """AllenNLP's."""
        return self._original("model").model

    @property
    def predictor(self) -> Any:
        """AllenNLP's."""
        return self._original("predictor").predictor

    def _original(self, wanted: str) -> Any:
        """The backend, if it is torch's."""
        if not hasattr(self.backend, "archive"):
            raise InputError(
                f"{self.name} is exported. `{wanted}` needs the model that it was made from."
            )
        return self.backend
