"""The predictor for question answering."""

from typing import ClassVar

from allennlp.common import JsonDict
from allennlp.data import Instance
from allennlp.predictors import Predictor
from overrides import override

from allennlp_coverage.data.formats.errors import InputError
from allennlp_coverage.data.readers.qa_reader import QaReader
from allennlp_coverage.data.readers.row_reader import metadata_of
from allennlp_coverage.data.rows.qa_questions import QaQuestion
from allennlp_coverage.predictors.row_predictor import RowPredictor


@Predictor.register("coverage_qa")
class QaPredictor(RowPredictor):
    """Answers a question with a slice of the passage."""

    default_reader = QaReader
    text_names, stock_order = ("passage", "question"), ("question", "passage")
    answer_key = "best_span_str"
    echoed: ClassVar = {"id": "id", "gold_answers": "answer_texts"}
    outputs = ("best_span_str", "best_span_offsets", "best_span_probability", "coverage")

    def predict(self, question: str, passage: str) -> JsonDict:
        return self.predict_json({"question": question, "passage": passage})

    @override(check_signature=False)
    def _stock_instance(self, row: QaQuestion) -> Instance:
        if not (row.passage.strip() and row.question):
            raise InputError(f"{row.where}: the passage or the question is empty.")
        instance = self._dataset_reader.text_to_instance(row.question, row.passage)
        if "metadata" in instance.fields:
            metadata_of(instance).update(
                id=row.id, answer_texts=[each.text for each in row.answers]
            )
        return instance
