"""Which label a model's probabilities stand for."""

from collections.abc import Sequence
from typing import Optional

import torch
from allennlp.data import Vocabulary

from allennlp_coverage.data.rows.nli_labels import (
    KINDS_NAMESPACE,
    LABELS,
    TWO_WAY,
)
from allennlp_coverage.metrics.answers import likeliest
from allennlp_coverage.models.numbers import refuse_nan


class AnswerRule:
    """
    A model answers by the rule that it was trained by. Three-way labels train the likeliest label.
    Two-way labels train entailment against the sum of the others, so it must be likelier than that.

    Unless `two_way` is given, the vocabulary says which kind of label was commoner in training.
    Where nothing says, `two_way` stays None and the likeliest label is the answer.
    """

    def __init__(self, vocab: Vocabulary, labels: Sequence[str], two_way: Optional[bool]) -> None:
        if set(labels) != set(LABELS):
            two_way = False
        elif two_way is None and KINDS_NAMESPACE in vocab.get_namespaces():
            two_way = vocab.get_token_from_index(0, KINDS_NAMESPACE) == TWO_WAY
        self._labels, self.two_way = list(labels), two_way

    def __call__(self, probabilities: torch.Tensor) -> list[str]:
        """`probabilities` has the shape (batch_size, num_labels), and its rows sum to 1."""
        refuse_nan(probabilities)
        chosen = likeliest(probabilities.float().cpu().numpy(), self._labels, bool(self.two_way))
        return [self._labels[index] for index in chosen]
