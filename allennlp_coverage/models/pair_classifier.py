"""What the models that give a pair a label share."""

import copy
from typing import Optional, cast

import torch
from allennlp.common import JsonDict
from allennlp.data import Vocabulary
from allennlp.models import Model

from allennlp_coverage.calibration.adjustment import Calibration
from allennlp_coverage.models.nli_scorer import NliScorer
from allennlp_coverage.models.words import Metadata, with_described_coverage


class PairClassifier:
    """
    A model has it as its first base, and sets `_scorer` from its options `two_way` and
    `calibration`. It is no `Model` itself, or AllenNLP would not find the next base's options.
    """

    default_predictor: Optional[str] = "coverage_nli"
    vocab: Vocabulary
    training: bool
    _scorer: NliScorer

    @property
    def scorer(self) -> NliScorer:
        return self._scorer

    def with_calibration(self, calibration: Calibration, two_way: Optional[bool]) -> Model:
        """A twin that shares this model's weights."""
        twin = copy.copy(self)
        twin._scorer = NliScorer(self.vocab, two_way, calibration, self._scorer.labels)
        return cast(Model, twin)

    def _outputs(
        self,
        logits: torch.Tensor,
        label: Optional[torch.Tensor],
        metadata: Optional[Metadata],
        expert_logits: Optional[torch.Tensor] = None,
    ) -> JsonDict:
        logits = self._scorer.calibrated(logits)
        output: JsonDict = {
            "label_logits": logits,
            "label_probs": logits.softmax(dim=-1),
            "coverage": None,
            "metadata": metadata,
        }
        if label is not None:
            output |= self._scorer(logits, label, metadata, expert_logits, self.training)
        return output

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        return self._scorer.metrics.get_metric(reset)

    def make_output_human_readable(self, output_dict: JsonDict) -> JsonDict:
        """Adds `label` and `probabilities`, and puts `coverage` into words."""
        probabilities = output_dict["label_probs"]
        output: JsonDict = output_dict | {
            "label": output_dict.get("label") or self._scorer.rule(probabilities.detach()),
            "probabilities": self._scorer.by_name(probabilities),
        }
        return with_described_coverage(output, "premise", "hypothesis")
