"""MQAN for question answering."""

from typing import Any

from allennlp.common import JsonDict
from allennlp.data import TextFieldTensors
from allennlp.models import Model
from overrides import override

from allennlp_coverage.data.fields.word_ids_field import Tensors
from allennlp_coverage.metrics.qa import QaMetricsWithRawEm
from allennlp_coverage.models.mqan import Mqan, answer_loss, target_probabilities
from allennlp_coverage.models.words import Metadata, with_described_coverage


@Model.register("coverage_mqan_qa")
class MqanQa(Mqan):
    """
    Takes the parameters of `Mqan`, and has the metrics of `coverage_bidaf` and `raw_em`.

    Training decodes no answers, so its only metric is the loss.
    """

    default_predictor = "coverage_qa"
    text_names = ("passage", "question")

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._metrics = QaMetricsWithRawEm()

    @override(check_signature=False)
    def forward(
        self,
        context: TextFieldTensors,
        question: TextFieldTensors,
        word_ids: Tensors,
        metadata: Metadata,
    ) -> JsonDict:
        """An answer that is no run of the passage's words has empty `best_span_offsets`."""
        state = self.encode(context, question, word_ids, metadata)
        output: JsonDict = {"coverage": state.encoded.coverage, "metadata": metadata}
        if (answer_ids := word_ids.get("answer")) is not None:
            distributions = self.teacher_force(state, metadata)
            output |= answer_loss(target_probabilities(distributions, answer_ids), answer_ids)
        if not self.training:
            decoded = self.decode_greedily(state, metadata)
            found = [_as_text(each.words, row) for each, row in zip(decoded, metadata, strict=True)]
            output["best_span_str"] = [text for text, _ in found]
            output["best_span_offsets"] = [offsets for _, offsets in found]
            output["best_span_probability"] = [each.probability for each in decoded]
            self._metrics(output["best_span_str"], [row["answer_texts"] for row in metadata])
        return output

    @override
    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        return {} if self.training else self._metrics.get_metric(reset)

    @override(check_signature=False)
    def make_output_human_readable(self, output_dict: JsonDict) -> JsonDict:
        """Puts `coverage` into words."""
        return with_described_coverage(output_dict, "passage", "question")


def _as_text(words: list[str], row: JsonDict) -> tuple[str, list[int]]:
    """The passage's own text and offsets at the first run of these words, if it has one."""
    passage, offsets = row["words"]["context"][1:-1], row["token_offsets"]
    for first in range(len(passage) if words else 0):
        if passage[first : first + len(words)] == words:
            start, end = offsets[first][0], offsets[first + len(words) - 1][1]
            return row["original_passage"][start:end], [start, end]
    return " ".join(words), []
