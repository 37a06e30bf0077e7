"""What the predictors share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import tee
from typing import ClassVar, cast

from allennlp.common import JsonDict
from allennlp.data import DatasetReader, Instance
from allennlp.data.dataset_readers.dataset_reader import DatasetReaderInput
from allennlp.models import Model
from more_itertools import chunked, flatten
from overrides import override

from allennlp_coverage.common.predictions import ROWS_AT_ONCE, Prediction
from allennlp_coverage.data.formats.errors import InputError
from allennlp_coverage.data.formats.json_files import parse_json_line
from allennlp_coverage.data.formats.records import Record, json_record
from allennlp_coverage.data.formats.values import plain
from allennlp_coverage.data.loaders.samplers import MAX_BATCH_TOKENS
from allennlp_coverage.data.readers.row_reader import Part, Row, RowReader, metadata_of
from allennlp_coverage.data.rows.splits import VALIDATION
from allennlp_coverage.predictors.batching import run_in_passes
from allennlp_coverage.predictors.gradients import GradientPredictor


class _Line(dict[str, object]):
    """A line of the input file, with the record that it has been found to hold."""

    record: Record


class RowPredictor(GradientPredictor):
    """Accepts every name that the task's reader does, and answers every row."""

    # It reads the files of an archive with a stock reader, which knows one layout only.
    default_reader: ClassVar[type]
    # The input's values to echo where it has them: the output's key, then the metadata's.
    echoed: ClassVar[dict[str, str]]
    # The model's outputs to pass on.
    outputs: ClassVar[tuple[str, ...]]

    def __init__(self, model: Model, dataset_reader: DatasetReader, frozen: bool = True) -> None:
        is_ours = isinstance(dataset_reader, RowReader)
        rows = cast(RowReader, dataset_reader if is_ours else self.default_reader())
        self._labelled_rows, self._rows = rows, rows.for_prediction()
        super().__init__(model, self._rows if is_ours else dataset_reader, frozen)
        self._lines_read = 0

    def _stock_instance(self, row: Row) -> Instance:
        """The row's instance from a stock reader."""
        raise NotImplementedError

    @override
    def load_line(self, line: str) -> JsonDict:
        # AllenNLP passes neither the file's name nor its blank lines.
        self._lines_read += 1
        where = f"the input file, line {self._lines_read} (blank lines not counted)"
        advice = "For a file in any other layout, add --use-dataset-reader."
        line = line.removeprefix("\ufeff")
        if not line.lstrip().startswith("{"):
            raise InputError(f"{where}: expected a JSON object. {advice}")
        try:
            loaded = _Line(parse_json_line(line, where))
            loaded.record = json_record(loaded, self._rows.schema.columns, where)
        except InputError as error:
            raise InputError(f"{error} {advice}") from None
        return loaded

    def load_lines(self, lines: Iterable[str]) -> Iterator[JsonDict]:
        """As `load_line`, with what only the whole file can tell of a line."""
        loaded, ahead = tee(cast(_Line, self.load_line(line)) for line in lines)
        records = self._rows.schema.completed(line.record for line in ahead)
        for line, record in zip(loaded, records, strict=True):
            line.record = record
            yield line

    @override
    def _json_to_instance(self, json_dict: JsonDict) -> Instance:
        return self.row_to_instance(self.parse(json_dict, "the input"))

    def parse(self, values: Mapping[str, object], where: str) -> Row:
        """The row that a JSON object stands for. `where` names it in errors."""
        schema = self._rows.schema
        return schema.parse(
            values.record
            if isinstance(values, _Line)
            else json_record(values, schema.columns, where)
        )

    def read_rows(self, path: DatasetReaderInput, labelled: bool = False) -> Iterator[Row]:
        """Every row of a file in any layout, or the `labelled` ones that may serve a choice."""
        if labelled:
            return self._labelled_rows.read_rows(Part(path, VALIDATION))
        return self._rows.read_rows(path)

    def predict_rows(self, rows: Sequence[Row]) -> list[Prediction]:
        return cast(
            list[Prediction], self.predict_batch_instance(list(map(self.row_to_instance, rows)))
        )

    def answer(self, rows: Iterable[Row], at_once: int = ROWS_AT_ONCE) -> Iterator[Prediction]:
        """A prediction for each of any number of rows."""
        return flatten(map(self.predict_rows, chunked(rows, at_once)))

    def row_to_instance(self, row: Row) -> Instance:
        if self._dataset_reader is self._rows:
            return self._rows.row_to_instance(row)
        return self._stock_instance(row)

    def run_model(
        self, instances: list[Instance], max_batch_tokens: int = MAX_BATCH_TOKENS
    ) -> list[JsonDict]:
        """The model's own outputs, in as many passes as the bound on a batch asks for."""
        for instance in instances:
            self._dataset_reader.apply_token_indexers(instance)
        return run_in_passes(self._model, instances, max_batch_tokens)

    @override
    def predict_instance(self, instance: Instance) -> JsonDict:
        return self.predict_batch_instance([instance])[0]

    @override
    def predict_batch_instance(self, instances: list[Instance]) -> list[JsonDict]:
        predictions = []
        for instance, output in zip(instances, self.run_model(instances), strict=True):
            given = {key: metadata_of(instance).get(name) for key, name in self.echoed.items()}
            echoed = {key: value for key, value in given.items() if value not in (None, [])}
            predictions.append(echoed | {key: plain(output[key]) for key in self.outputs})
        return predictions
