"""MQAN for natural language inference."""

from typing import Any, Optional

import torch
from allennlp.common import JsonDict
from allennlp.data import TextFieldTensors
from allennlp.models import Model
from overrides import override
from torch.nn.functional import normalize

from allennlp_coverage.calibration.adjustment import Calibration
from allennlp_coverage.data.fields.word_ids_field import Tensors
from allennlp_coverage.data.readers.mqan_wording import START
from allennlp_coverage.data.rows.nli_labels import LABELS, NON_ENTAILMENT
from allennlp_coverage.models.mqan import Mqan, answer_loss, target_probabilities
from allennlp_coverage.models.nli_scorer import NliScorer
from allennlp_coverage.models.pair_classifier import PairClassifier
from allennlp_coverage.models.words import Metadata


@Model.register("coverage_mqan_nli")
class MqanNli(PairClassifier, Mqan):
    """
    Answers with the label that is likeliest as the answer's first word. It takes the parameters
    of `Mqan`, and has the metrics and outputs of `coverage_esim`.

    # Parameters

    free_decoding : outside training, answer with whatever greedy decoding writes, as the paper
        does. An answer that is no label is wrong.
    two_way, calibration : as in `coverage_esim`. The loss is that of the uncalibrated words.
    """

    def __init__(
        self,
        free_decoding: bool = False,
        two_way: Optional[bool] = None,
        calibration: Optional[Calibration] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._free_decoding = free_decoding
        self._scorer = NliScorer(self.vocab, two_way, calibration, LABELS)

    @override(check_signature=False)
    def forward(
        self,
        context: TextFieldTensors,
        question: TextFieldTensors,
        word_ids: Tensors,
        metadata: Metadata,
    ) -> JsonDict:
        state = self.encode(context, question, word_ids, metadata)
        if labelled := "answer" in word_ids:
            distributions = self.teacher_force(state, metadata)
        else:
            distributions, _ = self.decoder(self.embed_words([[START]] * len(metadata)), state)
        # Shape: (batch_size, num_labels)
        of_labels = distributions[:, 0].gather(-1, word_ids["choices"])
        probabilities = normalize(of_labels + torch.finfo(of_labels.dtype).tiny, p=1, eps=0)
        scorer = self._scorer
        if scorer.calibration is not None:
            probabilities = scorer.calibrated(probabilities.log()).softmax(dim=-1)

        golds = [row["gold_label"] for row in metadata] if labelled else []
        answers = scorer.rule(probabilities.detach())
        if self._free_decoding and not self.training:
            written = (" ".join(each.words) for each in self.decode_greedily(state, metadata))
            rule_decides = scorer.rule.two_way or (scorer.calibration and scorer.calibration.biases)
            answers = [
                by_rule if rule_decides and text.split(" ")[0] in LABELS else text
                for text, by_rule in zip(written, answers, strict=True)
            ]
        output = {
            "label": answers,
            "label_probs": probabilities,
            "coverage": state.encoded.coverage,
            "metadata": metadata,
        }
        if labelled:
            groups = [row["groups"] for row in metadata]
            scorer.metrics(answers, golds, groups, None if self.training else probabilities)
            output |= _loss(distributions, of_labels, word_ids["answer"], golds)
        return output


def _loss(
    distributions: torch.Tensor, of_labels: torch.Tensor, answer_ids: torch.Tensor, golds: list[str]
) -> dict[str, torch.Tensor]:
    """The one target of a non-entailment row is "neutral", and "contradiction" is right too."""
    probabilities = target_probabilities(distributions, answer_ids)
    two_way = of_labels.new_tensor([gold == NON_ENTAILMENT for gold in golds])
    also_right = two_way * of_labels[:, LABELS.index("contradiction")]
    return answer_loss(probabilities + also_right.unsqueeze(1), answer_ids)
