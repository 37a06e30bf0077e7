"""The answers, the loss and the metrics of a model that gives a logit for each NLI label."""

from collections.abc import Sequence
from typing import Optional

import torch
from allennlp.data import Vocabulary

from allennlp_coverage.calibration.adjustment import Calibration
from allennlp_coverage.data.rows.nli_labels import NON_ENTAILMENT, NON_ENTAILMENT_ID
from allennlp_coverage.metrics.answers import right_labels
from allennlp_coverage.metrics.nli import NliMetrics
from allennlp_coverage.models.nli_rule import AnswerRule
from allennlp_coverage.models.words import Metadata


class NliScorer:
    """Unless they are given, the vocabulary names the labels, as a stock reader orders them."""

    def __init__(
        self,
        vocab: Vocabulary,
        two_way: Optional[bool] = None,
        calibration: Optional[Calibration] = None,
        labels: Sequence[str] = (),
    ) -> None:
        size = 0 if labels else vocab.get_vocab_size("labels")
        self.labels = list(labels) or [vocab.get_token_from_index(n, "labels") for n in range(size)]
        self.rule = AnswerRule(vocab, self.labels, two_way)
        self.metrics = NliMetrics(self.labels, both_rules=self.rule.two_way is None)
        self.calibration = calibration
        if calibration is not None:
            calibration.check(self.labels)

    def calibrated(self, logits: torch.Tensor) -> torch.Tensor:
        return logits if self.calibration is None else self.calibration.logits(logits, self.labels)

    def by_name(self, probabilities: torch.Tensor) -> list[dict[str, float]]:
        return [dict(zip(self.labels, row, strict=True)) for row in probabilities.tolist()]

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
        groups = [row.get("groups", {}) for row in metadata or [{}] * len(golds)]
        answers = self.rule(probabilities)
        self.metrics(answers, golds, groups, None if training else probabilities)

        # Shape: (batch_size, num_labels)
        wrong = torch.from_numpy(~right_labels(self.labels, golds)).to(logits.device)
        if expert_logits is None:
            loss = _cross_entropy(logits, wrong)
        else:
            product = logits + expert_logits.detach()
            loss = _cross_entropy(product, wrong) + _cross_entropy(expert_logits, wrong)
        return {"loss": loss, "batch_size": torch.tensor(len(golds))}


def _cross_entropy(logits: torch.Tensor, wrong: torch.Tensor) -> torch.Tensor:
    return -logits.log_softmax(dim=-1).masked_fill(wrong, -torch.inf).logsumexp(dim=-1).mean()
