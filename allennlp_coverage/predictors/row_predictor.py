"""What the predictors share."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from allennlp.common import JsonDict
from allennlp.data import DatasetReader, Instance
from allennlp.data.dataset_readers.dataset_reader import DatasetReaderInput
from allennlp.models import Model
from allennlp.predictors import Predictor
from overrides import override

from allennlp_coverage.data.errors import InputError
from allennlp_coverage.data.json_files import parse_json_line
from allennlp_coverage.data.records import json_record
from allennlp_coverage.data.row_reader import RowReader, metadata_of
from allennlp_coverage.data.samplers import BoundedSampler
from allennlp_coverage.data.values import plain


class _Line(dict):
    """A line of the input file that remembers its place."""

    where: str


class RowPredictor(Predictor):
    """Accepts every name that the task's reader does, and answers every row."""

    # For an archive with a stock reader, which has no schema and reads one layout.
    default_schema: ClassVar[type]
    default_reader: ClassVar[type]
    # What plays the premise, and what the hypothesis.
    text_names: ClassVar[tuple[str, str]]
    # The input's values to echo where it has them: the output's key, then the metadata's.
    echoed: ClassVar[dict[str, str]]
    # The model's outputs to pass on.
    outputs: ClassVar[tuple[str, ...]]

    def __init__(self, model: Model, dataset_reader: DatasetReader, frozen: bool = True) -> None:
        if isinstance(dataset_reader, RowReader):
            dataset_reader = dataset_reader.for_prediction()
            self._schema = dataset_reader.schema
        else:
            self._schema = self.default_schema(predicting=True)
        super().__init__(model, dataset_reader, frozen)
        self._lines_read = 0
        self._announced = False

    def _stock_instance(self, row: Any) -> Instance:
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
            json_record(loaded, self._schema.columns, where)
        except InputError as error:
            raise InputError(f"{error} {advice}") from None
        loaded.where = where
        return loaded

    @override
    def _json_to_instance(self, json_dict: JsonDict) -> Instance:
        where = json_dict.where if isinstance(json_dict, _Line) else "the input"
        return self.row_to_instance(self.parse(json_dict, where))

    def parse(self, values: Mapping[str, Any], where: str) -> Any:
        """The row that a JSON object stands for. `where` names it in errors."""
        announce = getattr(self._dataset_reader, "announce", None)
        if announce is not None and not self._announced:
            self._announced = True
            announce(None)
        return self._schema.parse(json_record(values, self._schema.columns, where))

    def read_rows(self, path: DatasetReaderInput) -> Iterator[Any]:
        """Every row of a file in any layout."""
        reader = self._dataset_reader
        ours = reader if isinstance(reader, RowReader) else self.default_reader().for_prediction()
        return ours.read_rows(path)

    def predict_rows(self, rows: list[Any]) -> list[JsonDict]:
        return self.predict_batch_instance(list(map(self.row_to_instance, rows)))

    def row_to_instance(self, row: Any) -> Instance:
        if isinstance(self._dataset_reader, RowReader):
            return self._dataset_reader.row_to_instance(row)
        return self._stock_instance(row)

    @override
    def predict_instance(self, instance: Instance) -> JsonDict:
        return self.predict_batch_instance([instance])[0]

    @override
    def predict_batch_instance(self, instances: list[Instance]) -> list[JsonDict]:
        predictions = []
        for indices in BoundedSampler(max(len(instances), 1)).get_batch_indices(instances):
            batch = [instances[index] for index in indices]
            for instance in batch:
                self._dataset_reader.apply_token_indexers(instance)
            outputs = self._model.forward_on_instances(batch)
            for instance, output in zip(batch, outputs, strict=True):
                given = {key: metadata_of(instance).get(name) for key, name in self.echoed.items()}
                echoed = {key: value for key, value in given.items() if value not in (None, [])}
                predictions.append(echoed | {key: plain(output[key]) for key in self.outputs})
        return predictions
