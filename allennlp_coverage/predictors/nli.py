"""The predictor for NLI models."""

from typing import ClassVar

from allennlp.common import JsonDict
from allennlp.data import Instance
from allennlp.predictors import Predictor
from overrides import override

from allennlp_coverage.data.formats.errors import InputError
from allennlp_coverage.data.readers.nli_reader import NliReader
from allennlp_coverage.data.readers.row_reader import metadata_of
from allennlp_coverage.data.rows.nli_pairs import NliPair
from allennlp_coverage.predictors.row_predictor import RowPredictor


@Predictor.register("coverage_nli")
class NliPredictor(RowPredictor):
    """Answers a premise and a hypothesis with a label."""

    default_reader = NliReader
    text_names = stock_order = ("premise", "hypothesis")
    answer_key = "label"
    echoed: ClassVar = {"id": "id", "gold_label": "gold_label"}
    outputs = ("label", "probabilities", "coverage")

    def predict(self, premise: str, hypothesis: str) -> JsonDict:
        return self.predict_json({"premise": premise, "hypothesis": hypothesis})

    @override(check_signature=False)
    def _stock_instance(self, row: NliPair) -> Instance:
        if not (row.premise and row.hypothesis):
            raise InputError(f"{row.where}: the premise or the hypothesis is empty.")
        instance = self._dataset_reader.text_to_instance(row.premise, row.hypothesis)
        if "metadata" in instance.fields:
            metadata_of(instance).update(id=row.id, gold_label=row.label)
        return instance
