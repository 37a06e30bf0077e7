"""What the models that give a pair a label share: their answers, their loss and their metrics."""

import copy
from collections.abc import Sequence
from typing import Optional, cast

import torch
from allennlp.common import JsonDict
from allennlp.data import Vocabulary
from allennlp.models import Model

from allennlp_coverage.calibration.probabilities import Calibration
from allennlp_coverage.models.parts import Metadata, refuse_nan, with_described_coverage
from allennlp_coverage.rows.labels import (
    KINDS_NAMESPACE,
    LABELS,
    NON_ENTAILMENT,
    NON_ENTAILMENT_ID,
    TWO_WAY,
)
from allennlp_coverage.scoring.metrics import NliMetrics
from allennlp_coverage.scoring.pairs import likeliest, right_labels


class AnswerRule:
    """
    Chooses a label from the probabilities, by the rule that the model was trained by.

    After three-way labels, the likeliest label is the answer. Two-way labels train entailment
    against the sum of the others, so entailment is the answer only if it is likelier than that sum.

    Unless `two_way` is given, the vocabulary says which kind of label was commoner in training.
    If it does not, `two_way` stays None and the likeliest label is the answer.
    """

    def __init__(self, vocab: Vocabulary, labels: Sequence[str], two_way: Optional[bool]) -> None:
        if set(labels) != set(LABELS):
            two_way = False
        elif two_way is None and KINDS_NAMESPACE in vocab.get_namespaces():
            two_way = vocab.get_token_from_index(0, KINDS_NAMESPACE) == TWO_WAY
        self._labels, self.two_way = list(labels), two_way

    def __call__(self, probabilities: torch.Tensor) -> list[str]:
        """Each row's label, for probabilities of shape (batch_size, num_labels) that sum to 1."""
        refuse_nan(probabilities)
        chosen = likeliest(probabilities.float().cpu().numpy(), self._labels, bool(self.two_way))
        return [self._labels[index] for index in chosen]


class NliScorer:
    """
    Holds a classifier's labels, answer rule, calibration and metrics, and computes its loss.

    The labels are `labels`, or without those the vocabulary's, in its order.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        two_way: Optional[bool] = None,
        calibration: Optional[Calibration] = None,
        labels: Sequence[str] = (),
    ) -> None:
        if not labels:
            indices = range(vocab.get_vocab_size("labels"))
            labels = [vocab.get_token_from_index(index, "labels") for index in indices]
        self.labels = list(labels)
        self.rule = AnswerRule(vocab, self.labels, two_way)
        self.metrics = NliMetrics(self.labels, both_rules=self.rule.two_way is None)
        self.calibration = calibration
        if calibration is not None:
            calibration.check(self.labels)

    def calibrated(self, logits: torch.Tensor) -> torch.Tensor:
        """The `logits` after the model's calibration, or unchanged if it has none."""
        return logits if self.calibration is None else self.calibration.logits(logits, self.labels)

    def by_name(self, probabilities: torch.Tensor) -> list[dict[str, float]]:
        """Each row of the `probabilities` as a dict whose keys are the labels."""
        return [dict(zip(self.labels, row, strict=True)) for row in probabilities.tolist()]

    def count(
        self,
        answers: list[str],
        golds: list[str],
        metadata: Optional[Metadata],
        probabilities: Optional[torch.Tensor],
    ) -> None:
        """
        Adds a batch to the metrics.

        # Parameters

        answers, golds : the label that the model gives each row, and the right one.
        metadata : each row's groups and question, if it has any.
        probabilities : those of the labels. Without them, the metrics keep nothing for each row.
        """
        rows = metadata or [{}] * len(golds)
        groups = [row.get("groups", {}) for row in rows]
        questions = [row.get("question") for row in rows]
        self.metrics(answers, golds, groups, probabilities, questions)

    def __call__(
        self,
        logits: torch.Tensor,
        label: torch.Tensor,
        metadata: Optional[Metadata],
        expert_logits: Optional[torch.Tensor] = None,
        training: bool = False,
    ) -> dict[str, torch.Tensor]:
        """
        Counts the batch in `metrics`, and returns its mean `loss` and its `batch_size`. While
        `training`, the metrics keep nothing for each row.

        The loss is cross-entropy over the summed probability of the right answers, of which
        non-entailment has two. With `expert_logits` it is the loss of the product of both
        distributions, which does not train the expert, plus the expert's own.
        """
        golds = [
            NON_ENTAILMENT if index == NON_ENTAILMENT_ID else self.labels[index]
            for index in label.view(-1).tolist()
        ]
        probabilities = logits.detach().float().softmax(dim=-1)
        self.count(self.rule(probabilities), golds, metadata, None if training else probabilities)

        # Shape: (batch_size, num_labels)
        wrong = torch.from_numpy(~right_labels(self.labels, golds)).to(logits.device)
        if expert_logits is None:
            loss = _cross_entropy(logits, wrong)
        else:
            product = logits + expert_logits.detach()
            loss = _cross_entropy(product, wrong) + _cross_entropy(expert_logits, wrong)
        return {"loss": loss, "batch_size": torch.tensor(len(golds))}


def _cross_entropy(logits: torch.Tensor, wrong: torch.Tensor) -> torch.Tensor:
    """The mean, over rows, of minus the logarithm of the right labels' summed probability."""
    of_right_labels = logits.log_softmax(dim=-1).masked_fill(wrong, -torch.inf)
    return -of_right_labels.logsumexp(dim=-1).mean()


class PairClassifier:
    """
    A mixin that gives a model of pairs its outputs, metrics and calibration.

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
        """A twin with this calibration and answer rule, which shares this model's weights."""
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
        """
        The model's outputs for these uncalibrated logits, with the loss if there is a `label`.
        """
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
