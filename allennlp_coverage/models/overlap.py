"""A control: how far word overlap alone gets."""

from itertools import pairwise
from typing import Any, Optional

import torch
from allennlp.common import JsonDict
from allennlp.data import Vocabulary
from allennlp.models import Model
from overrides import override

from allennlp_coverage.calibration.probabilities import Calibration
from allennlp_coverage.models.pair_classifier import NliScorer, PairClassifier
from allennlp_coverage.models.parts import Metadata
from allennlp_coverage.text.sentences import plain_words, share_within

_NUM_FEATURES = 5


@Model.register("coverage_overlap")
class OverlapRegression(PairClassifier, Model):
    """
    A logistic regression on `overlap_features`.

    # Parameters

    vocab : the vocabulary, which AllenNLP fills in.
    two_way, calibration : as in `coverage_esim`.
    kwargs : the other parameters of AllenNLP's `Model`.
    """

    has_word_gradients = False

    def __init__(
        self,
        vocab: Vocabulary,
        two_way: Optional[bool] = None,
        calibration: Optional[Calibration] = None,
        **kwargs: Any,
    ) -> None:
        Model.__init__(self, vocab, **kwargs)
        self._scorer = NliScorer(vocab, two_way, calibration)
        self.linear = torch.nn.Linear(_NUM_FEATURES, len(self._scorer.labels))

    @override(check_signature=False)
    def forward(
        self, metadata: Metadata, label: Optional[torch.Tensor] = None, **texts: object
    ) -> JsonDict:
        features = self.linear.weight.new_tensor(list(map(features_of, metadata)))
        return self._outputs(self.linear(features), label, metadata)


def features_of(row: JsonDict) -> list[float]:
    """The `overlap_features` of a pair, from its instance's metadata."""
    return overlap_features(" ".join(row["premise_tokens"]), " ".join(row["hypothesis_tokens"]))


def overlap_features(premise: str, hypothesis: str) -> list[float]:
    """Five measures of how far the words of a `premise` and a `hypothesis` overlap."""
    premise_words, hypothesis_words = plain_words(premise), plain_words(hypothesis)
    share_of_words = share_within(hypothesis_words, premise_words)
    share_of_premise = share_within(premise_words, hypothesis_words)
    if len(hypothesis_words) > 1:
        share_of_bigrams = share_within(list(pairwise(hypothesis_words)), pairwise(premise_words))
    else:
        share_of_bigrams = share_of_words
    has_all_words, has_all_bigrams = float(share_of_words == 1), float(share_of_bigrams == 1)
    return [share_of_words, share_of_premise, share_of_bigrams, has_all_words, has_all_bigrams]
