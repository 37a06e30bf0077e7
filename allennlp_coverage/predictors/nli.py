"""The predictor for NLI models."""

from typing import cast

from allennlp.common import JsonDict
from allennlp.data import DatasetReader, Instance
from allennlp.data.fields import MetadataField
from allennlp.models import Model
from allennlp.predictors import Predictor
from overrides import override

from allennlp_coverage.data.errors import InputError
from allennlp_coverage.data.json_files import parse_json_line
from allennlp_coverage.data.nli_pairs import NliSchema
from allennlp_coverage.data.nli_reader import NliReader
from allennlp_coverage.data.records import json_record


class _Line(dict):
    """A line of the input file that remembers its place."""

    where: str


@Predictor.register("coverage_nli")
class NliPredictor(Predictor):
    """
    Answers with `label`, `probabilities` and `coverage`, and echoes the input's `id` and
    `gold_label` where it has them. It accepts every name that the `coverage_nli` reader does.
    """

    def __init__(self, model: Model, dataset_reader: DatasetReader, frozen: bool = True) -> None:
        if isinstance(dataset_reader, NliReader):
            dataset_reader = dataset_reader.for_prediction()
            self._schema = dataset_reader.schema
        else:
            self._schema = NliSchema()
        super().__init__(model, dataset_reader, frozen)
        self._lines_read = 0

    def predict(self, premise: str, hypothesis: str) -> JsonDict:
        return self.predict_json({"premise": premise, "hypothesis": hypothesis})

    @override
    def load_line(self, line: str) -> JsonDict:
        # AllenNLP passes neither the file's name nor its blank lines.
        self._lines_read += 1
        where = f"the input file, line {self._lines_read} (blank lines not counted)"
        line = line.removeprefix("\ufeff")
        if not line.lstrip().startswith("{"):
            raise InputError(
                f"{where}: expected a JSON object. For a table or a JSON array, add "
                "--use-dataset-reader."
            )
        loaded = _Line(parse_json_line(line, where))
        loaded.where = where
        return loaded

    @override
    def _json_to_instance(self, json_dict: JsonDict) -> Instance:
        where = json_dict.where if isinstance(json_dict, _Line) else "the input"
        pair = self._schema.parse(json_record(json_dict, self._schema.columns, where))
        if isinstance(self._dataset_reader, NliReader):
            return self._dataset_reader.pair_to_instance(pair)

        # An archive with a stock reader.
        if not (pair.premise and pair.hypothesis):
            raise InputError(f"{where}: the premise or the hypothesis is empty.")
        instance = self._dataset_reader.text_to_instance(pair.premise, pair.hypothesis)
        _metadata(instance).update(id=pair.id, gold_label=pair.label)
        return instance

    @override
    def predict_instance(self, instance: Instance) -> JsonDict:
        return self.predict_batch_instance([instance])[0]

    @override
    def predict_batch_instance(self, instances: list[Instance]) -> list[JsonDict]:
        predictions = []
        for instance, output in zip(
            instances, super().predict_batch_instance(instances), strict=True
        ):
            given = {key: _metadata(instance).get(key) for key in ("id", "gold_label")}
            echoed = {key: value for key, value in given.items() if value is not None}
            predictions.append(
                echoed | {key: output[key] for key in ("label", "probabilities", "coverage")}
            )
        return predictions


def _metadata(instance: Instance) -> JsonDict:
    return cast(MetadataField, instance["metadata"]).metadata
