"""The loss and the metrics of a model that gives a logit for each NLI label."""

from typing import Optional

import torch
from allennlp.data import Vocabulary

from allennlp_coverage.data.rows.nli_labels import NON_ENTAILMENT, NON_ENTAILMENT_ID
from allennlp_coverage.metrics.nli import NliMetrics, is_right
from allennlp_coverage.models.nli_rule import AnswerRule
from allennlp_coverage.models.words import Metadata


class NliScorer:
    """Labels are named by the vocabulary, so a stock reader's order is understood too."""

    def __init__(self, vocab: Vocabulary, two_way: Optional[bool] = None) -> None:
        size = vocab.get_vocab_size("labels")
        self.labels = [vocab.get_token_from_index(index, "labels") for index in range(size)]
        self.rule = AnswerRule(vocab, self.labels, two_way)
        self.metrics = NliMetrics()

    def __call__(
        self,
        logits: torch.Tensor,
        label: torch.Tensor,
        metadata: Optional[Metadata],
        expert_logits: Optional[torch.Tensor] = None,
    ) -> dict[str, torch.Tensor]:
        """
        Counts the batch in `metrics`, and returns its mean `loss` and its `batch_size`.

        The loss is cross-entropy over the summed probability of the right answers, of which
        non-entailment has two. With `expert_logits` it is the loss of the product of both
        distributions, which does not train the expert, plus the expert's own.
        """
        golds = [
            NON_ENTAILMENT if index == NON_ENTAILMENT_ID else self.labels[index]
            for index in label.view(-1).tolist()
        ]
        answers = self.rule(logits.detach().float().softmax(dim=-1), golds)
        groups = [row.get("groups", {}) for row in metadata or [{}] * len(golds)]
        self.metrics(answers, golds, groups)

        # Shape: (batch_size, num_labels)
        wrong = torch.tensor(
            [[not is_right(answer, gold) for answer in self.labels] for gold in golds],
            device=logits.device,
        )
        if expert_logits is None:
            loss = _cross_entropy(logits, wrong)
        else:
            product = logits + expert_logits.detach()
            loss = _cross_entropy(product, wrong) + _cross_entropy(expert_logits, wrong)
        return {"loss": loss, "batch_size": torch.tensor(len(golds))}


def _cross_entropy(logits: torch.Tensor, wrong: torch.Tensor) -> torch.Tensor:
    return -logits.log_softmax(dim=-1).masked_fill(wrong, -torch.inf).logsumexp(dim=-1).mean()
