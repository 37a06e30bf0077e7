"""What `allennlp_coverage.load` returns."""

import os
import pathlib
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Optional, Union, cast

import numpy
from allennlp.common import Params
from allennlp.data import DataLoader, DatasetReader
from allennlp.evaluation import Evaluator
from allennlp.models.archival import Archive
from allennlp.predictors import Predictor
from more_itertools import always_iterable, chunked

from allennlp_coverage.archives.calibrating import Expectation, expectation, fit_calibration
from allennlp_coverage.archives.files import standing_alone
from allennlp_coverage.archives.packing import save
from allennlp_coverage.checking.checker import Checker
from allennlp_coverage.checking.documents import DocumentReader
from allennlp_coverage.checking.evidence import DEFAULT_EVIDENCE
from allennlp_coverage.common import notices
from allennlp_coverage.common.display import encodable
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.files import check_outputs
from allennlp_coverage.common.notices import quiet
from allennlp_coverage.configs import validation_reader
from allennlp_coverage.data.readers import Part, Row, RowReader
from allennlp_coverage.explain.explanation import Explanation, explain_rows
from allennlp_coverage.fingerprints import local_files
from allennlp_coverage.models.calibration import Calibration, asks_two_way
from allennlp_coverage.models.pair_classifier import PairClassifier
from allennlp_coverage.predictors.rows import RowPredictor
from allennlp_coverage.rows.pairs import NliPair
from allennlp_coverage.rows.schema import FILE_OPTIONS, Options, mentioning
from allennlp_coverage.rows.splits import VALIDATION
from allennlp_coverage.runtime.predictions import ROWS_AT_ONCE, CheckedText, Prediction
from allennlp_coverage.scoring.pairs import Answers
from allennlp_coverage.tables.given_rows import Data, Path, mappings_of, paths_of, write_rows
from allennlp_coverage.tables.records import Record, json_record

_FEWEST_ROWS = 10


class TrainedModel:
    """
    Texts go by name, since the two tasks order them differently: `premise` and `hypothesis`, or
    `passage` and `question`. Predictions have the keys of `allennlp predict`.
    """

    def __init__(self, archive: Archive, name: Path) -> None:
        kind = archive.model.default_predictor
        if kind is None or not issubclass(Predictor.resolve_class_name(kind)[0], RowPredictor):
            raise InputError(
                f"{name} holds a {type(archive.model).__name__}, which is no model of "
                "allennlp-coverage. Use `allennlp predict` or AllenNLP's own `Predictor`."
            )
        self.name = os.fspath(name)
        self._source = os.path.abspath(name) if os.path.exists(name) else self.name
        # Of a model that `calibrate` has returned.
        self.expectation: Optional[Expectation] = None
        self.model, self._archive = archive.model, archive
        self.predictor = cast(RowPredictor, Predictor.from_archive(archive, kind))

    def predict(self, **texts: str) -> Prediction:
        return cast(Prediction, self.predictor.predict_json(texts))

    def predict_many(
        self, rows: Data, batch_size: int = ROWS_AT_ONCE, reader: Optional[Options] = None
    ) -> Iterator[Prediction]:
        """A prediction for each row of a file, a DataFrame, a Dataset or some dicts."""
        if batch_size < 1:
            raise ValueError(f"batch_size must be at least 1, not {batch_size}.")
        return self.predictor.answer(self._rows(rows, reader), batch_size)

    def evaluate(self, rows: Data, reader: Optional[Options] = None) -> dict[str, float]:
        """
        The metrics of `allennlp evaluate`. Its warnings are printed. `reader` has options that
        describe these rows, such as `numeric_labels`.
        """
        config = self._archive.config.duplicate()
        options = config.get("validation_data_loader", None) or config["data_loader"]
        rows_reader = self._reader(reader)
        with notices.repeated(), quiet(), _as_files(rows) as path:
            device = self.model._get_prediction_device()
            evaluator = Evaluator.from_params(config.pop("evaluation", {}), cuda_device=device)
            loader = DataLoader.from_params(options, reader=rows_reader, data_path=path)
            loader.index_with(self.model.vocab)
            self.model.get_metrics(reset=True)  # Predictions count too, where they have answers.
            return evaluator(self.model, loader)

    def calibrate(self, rows: Data, reader: Optional[Options] = None) -> "TrainedModel":
        """
        A model with a temperature and class biases that are fitted to labelled `rows`. It prints
        what to expect of it. This model stays as it is, and `save` writes the new one.
        """
        if not isinstance(self.model, PairClassifier):
            raise InputError(f"{self.name} gives no label, so it cannot be calibrated.")
        scorer = self.model.scorer
        with notices.repeated(), quiet(), _as_files(rows) as path:
            answers, golds = self._answer_labelled(path, reader, scorer.labels)
        fitted = fit_calibration(answers, golds)
        two_way = asks_two_way(scorer.labels, golds) if fitted.biases else scorer.rule.two_way
        if two_way and not fitted.biases:  # Under that rule a temperature would change answers.
            fitted = Calibration()
        whole = (scorer.calibration or Calibration()).then(fitted)

        config = standing_alone(self._archive.config.as_dict(quiet=True))
        config["model"]["calibration"] = asdict(whole)
        if two_way != scorer.rule.two_way:
            config["model"]["two_way"] = two_way
        model = self.model.with_calibration(whole, two_way)
        twin = TrainedModel(
            self._archive._replace(model=model, config=Params(config)), self._source
        )
        twin.name, twin.expectation = (
            f"{self.name}, calibrated",
            expectation(fitted, answers, golds),
        )
        print(encodable(str(twin.expectation), sys.stdout))
        return twin

    def save(self, path: Path) -> None:
        """Writes an ordinary archive."""
        output = pathlib.Path(path).expanduser()
        check_outputs(
            [output],
            local_files({"path": self._source, "model": self._archive.config.params["model"]}),
        )
        with quiet():
            save(self._archive, self._source, output)

    def check(
        self, *, source: str, text: str, evidence: Union[int, str] = DEFAULT_EVIDENCE
    ) -> CheckedText:
        """
        How well a source of any length supports each sentence of a text. `evidence` is the most
        sentences of the source that are read together, or "all" to read every one alone.
        """
        reader = DocumentReader(self.language)
        document = reader.parse(Record("the input", {"source": source, "text": text}))
        return Checker(self.predictor, evidence, self.language)([document])[0]

    def check_many(
        self, rows: Data, evidence: Union[int, str] = DEFAULT_EVIDENCE
    ) -> list[CheckedText]:
        """The same for each row with a `source` and a `text`."""
        reader = DocumentReader(self.language, labelled=False)
        if (paths := paths_of(rows)) is not None:
            documents = [each for path in paths for each in reader.read_table(path)]
        else:
            numbered = enumerate(mappings_of(rows), start=1)
            documents = [
                reader.parse(json_record(r, reader.columns, f"row {n}")) for n, r in numbered
            ]
        return Checker(self.predictor, evidence, self.language)(documents)

    @property
    def language(self) -> str:
        return validation_reader(self._archive.config.params).get("language") or "en"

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

    def _reader(self, options: Optional[Options]) -> DatasetReader:
        reader = self._archive.validation_dataset_reader
        if not options:
            return reader
        known = (*FILE_OPTIONS, "split")
        if not isinstance(reader, RowReader) or not options.keys() <= set(known):
            raise InputError(f"reader takes {', '.join(known)}, not {list(options)}.")
        return reader.with_options(**options)

    def _row_reader(self, options: Optional[Options]) -> RowReader:
        reader = self._reader(options)
        return reader if isinstance(reader, RowReader) else self.predictor.default_reader()

    def _answer_labelled(
        self, path: Union[str, list[str]], options: Optional[Options], labels: list[str]
    ) -> tuple[Answers, list[str]]:
        reader = self._row_reader(options)
        rows = cast(Iterator[NliPair], reader.read_rows(Part([*always_iterable(path)], VALIDATION)))
        given, golds, probabilities = [], [], []
        for batch in chunked(rows, ROWS_AT_ONCE):
            for row, found in zip(batch, self.predictor.predict_rows(batch), strict=True):
                given.append(found["label"])
                golds.append(str(row.label))
                probabilities.append([found["probabilities"][label] for label in labels])
        if len(golds) < _FEWEST_ROWS or len(set(golds)) < 2:
            raise InputError(
                f"{path}: calibration needs at least {_FEWEST_ROWS} labelled rows with two labels "
                f"or more among them, but found {dict(Counter(golds))}. About 100 rows, drawn at "
                "random from your data, serve well."
            )
        return Answers(given, labels, numpy.array(probabilities)), golds

    def _rows(self, rows: Data, options: Optional[Options] = None) -> Iterator[Row]:
        reader = self._row_reader(options).for_prediction()
        if (paths := paths_of(rows)) is not None:
            return reader.read_rows([*paths])
        return _mentioning_options(reader, reader.schema.parse_given(rows))


def _mentioning_options(reader: RowReader, rows: Iterator[Row]) -> Iterator[Row]:
    with mentioning(reader.schema.trained_with, reader.config_key):
        yield from rows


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
