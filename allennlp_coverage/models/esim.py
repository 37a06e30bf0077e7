"""ESIM (Chen et al. 2017) with coverage."""

from typing import Any, Optional

import torch
from allennlp.common import JsonDict
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.models import Model
from allennlp.modules import FeedForward, Seq2SeqEncoder, TextFieldEmbedder
from allennlp.modules.matrix_attention import MatrixAttention
from allennlp.nn.util import masked_softmax
from allennlp_models.pair_classification.models.esim import ESIM
from overrides import override
from torch.nn.functional import linear, pad

from allennlp_coverage.calibration.probabilities import Calibration
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.features import PairCoverage, Text
from allennlp_coverage.features.matching import best_match, cosine_similarity
from allennlp_coverage.features.texts import same_spellings
from allennlp_coverage.models.pair_classifier import NliScorer, PairClassifier
from allennlp_coverage.models.parts import (
    Metadata,
    check_chain,
    check_width,
    embed,
    forget_earlier_batches,
)
from allennlp_coverage.modules.coverage_encoder import CoverageEncoder, drop_outputs, encode_pair

_NUM_STATISTICS = 6
_EXPERT_WIDTH = 32


class OverlapExpert(torch.nn.Module):
    """Guesses a pair's label from `overlap_statistics` alone (after Clark et al. 2019)."""

    def __init__(self, num_labels: int) -> None:
        super().__init__()
        self.layers = torch.nn.Sequential(
            torch.nn.Linear(_NUM_STATISTICS, _EXPERT_WIDTH),
            torch.nn.Tanh(),
            torch.nn.Linear(_EXPERT_WIDTH, num_labels),
        )

    def forward(self, premise: Text, hypothesis: Text) -> torch.Tensor:
        """Logits that depend only on how far the `premise` and the `hypothesis` overlap."""
        centred = overlap_statistics(premise, hypothesis) - 0.5
        # Shape: (batch_size, num_labels)
        return self.layers(4 * centred)


@torch.no_grad()
def overlap_statistics(premise: Text, hypothesis: Text) -> torch.Tensor:
    """
    Six measures of how far each `premise` and its `hypothesis` overlap. Shape: (batch_size, 6)
    """
    mask = hypothesis.mask
    # Shape: (batch_size, hypothesis_length, premise_length)
    same = same_spellings(hypothesis, premise)
    previous_are_same = pad(same, (1, 0, 1, 0))[:, :-1, :-1]
    # Shape of each: (batch_size, hypothesis_length)
    word_is_in_premise = same.any(dim=2)
    bigram_is_in_premise = (same & previous_are_same).any(dim=2)  # It ends at this word.
    values = best_match(cosine_similarity(hypothesis.vectors, premise.vectors), premise.mask).value

    share_of_hypothesis = word_is_in_premise.sum(dim=1) / mask.sum(dim=1)
    share_of_premise = same.any(dim=1).sum(dim=1) / premise.mask.sum(dim=1)
    has_all_words = (word_is_in_premise | ~mask).all(dim=1)
    has_all_bigrams = word_is_in_premise[:, 0] & (bigram_is_in_premise | ~mask)[:, 1:].all(dim=1)
    mean_value = (values * mask).sum(dim=1) / mask.sum(dim=1)
    least_value = values.masked_fill(~mask, 1).amin(dim=1)
    statistics = [
        share_of_hypothesis,
        share_of_premise,
        has_all_words,
        has_all_bigrams,
        mean_value,
        least_value,
    ]
    return torch.stack([column.to(premise.vectors.dtype) for column in statistics], dim=1)


@Model.register("coverage_esim")
class CoverageESIM(PairClassifier, ESIM):
    """
    The stock ESIM, whose `encoder` or `inference_encoder` may be a `coverage` encoder.

    It has the stock model's config keys and parameter names. With plain encoders and the same
    weights it gives the same outputs.

    # Parameters

    vocab : the vocabulary, which AllenNLP fills in.
    text_field_embedder : gives one vector for each token.
    encoder : encodes each text on its own.
    matrix_attention : scores each word of the premise against each of the hypothesis.
    projection_feedforward : reads each word with what it attends to, their difference and their
        product, and so 4 times the width that `encoder` gives.
    inference_encoder : encodes each text's projected words.
    output_feedforward : reads both texts' means and maxima, and so 4 times the width that
        `inference_encoder` gives.
    output_logit : gives a logit for each label.
    debias : train in a product with an `OverlapExpert`, so that the model gains nothing by
        learning what the expert knows. The expert has no part in an answer.
    two_way : answer entailment only if it is likelier than the other labels together. By default
        this holds if the model was trained on two-way labels.
    calibration : a `temperature` and `biases` by label, as `allennlp-coverage calibrate` fits them.
    kwargs : the other parameters of the stock `esim`, such as `dropout` and `initializer`.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        text_field_embedder: TextFieldEmbedder,
        encoder: Seq2SeqEncoder,
        matrix_attention: MatrixAttention,
        projection_feedforward: FeedForward,
        inference_encoder: Seq2SeqEncoder,
        output_feedforward: FeedForward,
        output_logit: FeedForward,
        debias: bool = False,
        two_way: Optional[bool] = None,
        calibration: Optional[Calibration] = None,
        **kwargs: Any,
    ) -> None:
        if isinstance(encoder, CoverageEncoder) and isinstance(inference_encoder, CoverageEncoder):
            raise InputError(
                "Coverage enters at one layer: wrap encoder or inference_encoder, not both."
            )
        layers = {
            "text_field_embedder": text_field_embedder,
            "encoder": encoder,
            "projection_feedforward": projection_feedforward,
            "inference_encoder": inference_encoder,
            "output_feedforward": output_feedforward,
            "output_logit": output_logit,
        }
        # Comparing and pooling each join four vectors.
        check_chain(layers, factors={"projection_feedforward": 4, "output_feedforward": 4})
        ESIM.__init__(self, vocab, matrix_attention=matrix_attention, **layers, **kwargs)
        check_width(
            "The last of output_logit.hidden_dims",
            output_logit.get_output_dim(),
            self._num_labels,
            "one for each label in the vocabulary",
        )
        self._scorer = NliScorer(vocab, two_way, calibration)
        self._expert = OverlapExpert(self._num_labels) if debias else None

    @property
    def by_label(self) -> tuple[str, ...]:
        """The prefixes of the names of those parameters that have a row for each label."""
        last = len(self._output_logit._linear_layers) - 1
        return (f"_output_logit._linear_layers.{last}.",)

    @override(check_signature=False)
    def forward(
        self,
        premise: TextFieldTensors,
        hypothesis: TextFieldTensors,
        label: Optional[torch.Tensor] = None,
        metadata: Optional[Metadata] = None,
    ) -> JsonDict:
        """
        Takes the stock model's inputs and adds `coverage` and `metadata` to its outputs.

        `metadata` holds `premise_tokens` and `hypothesis_tokens`. `label` may be
        `NON_ENTAILMENT_ID`, which any answer but entailment satisfies.
        """
        embedder = self._text_field_embedder
        if not self.training:
            forget_earlier_batches(embedder)
        embedded = (
            embed(embedder, premise, metadata, "premise"),
            embed(embedder, hypothesis, metadata, "hypothesis"),
        )
        logits, coverage = self.classify(*embedded)
        expert_logits = None
        if self._expert is not None and self.training and label is not None:
            expert_logits = self._expert(*embedded)
        return self._outputs(logits, label, metadata, expert_logits) | {"coverage": coverage}

    def classify(
        self, premise: Text, hypothesis: Text
    ) -> tuple[torch.Tensor, Optional[PairCoverage]]:
        """
        The logits for an embedded `premise` and `hypothesis`, and their coverage if there is any.

        The logits have the shape (batch_size, num_labels), and are not yet calibrated.
        """
        dropout = self.rnn_input_dropout
        premise, hypothesis, coverage = encode_pair(self._encoder, premise, hypothesis, dropout)
        # Shape: (batch_size, premise_length, hypothesis_length)
        similarity = self._matrix_attention(premise.vectors, hypothesis.vectors)
        compared = (
            self._enhance(premise, hypothesis, similarity),
            self._enhance(hypothesis, premise, similarity.transpose(1, 2)),
        )
        composed = encode_pair(self._inference_encoder, *compared, dropout)
        pooled = self._pool(composed.premise, composed.hypothesis)
        logits = self._output_logit(self._output_feedforward(pooled))
        return logits, coverage or composed.coverage

    def _enhance(self, text: Text, other: Text, similarity: torch.Tensor) -> Text:
        """Compares each word of `text` with what it attends to in `other`, and projects that."""
        # The default softmax scores padding as 0, which swamps very negative real scores.
        attention = masked_softmax(similarity, other.mask, memory_efficient=True)
        # Padding is a third of a batch, and this is the widest layer, so it gets real words only.
        real = text.mask.flatten().nonzero().squeeze(1)
        # Shape of each: (num_words, width)
        aligned = (attention @ other.vectors).flatten(0, 1).index_select(0, real)
        words = text.vectors.flatten(0, 1).index_select(0, real)
        projected = self._project(words, aligned)
        batch_size, length = text.mask.shape
        padded = projected.new_zeros(batch_size * length, projected.size(1))
        padded = padded.index_put_((real,), projected)
        return text.with_vectors(padded.view(batch_size, length, -1))

    def _project(self, words: torch.Tensor, aligned: torch.Tensor) -> torch.Tensor:
        """
        The projection of `words`, `aligned`, their difference and their product.

        A single linear layer needs only three products for that. The difference is linear in the
        other two, so its weights can be added to theirs.
        """
        network: Any = self._projection_feedforward
        if type(network) is not FeedForward or len(network._linear_layers) > 1:
            return network(torch.cat([words, aligned, words - aligned, words * aligned], dim=-1))
        layer: Any = network._linear_layers[0]
        activation, dropout = network._activations[0], network._dropout[0]
        of_word, of_aligned, of_difference, of_product = layer.weight.chunk(4, dim=1)
        total = linear(words, of_word + of_difference, layer.bias)
        total = total + linear(aligned, of_aligned - of_difference)
        return dropout(activation(total + linear(words * aligned, of_product)))

    def _pool(self, premise: Text, hypothesis: Text) -> torch.Tensor:
        """Each text's mean and maximum over its words. Shape: (batch_size, 4 * width)"""
        parts = []
        for text in (premise, hypothesis):
            parts += [_mean(text.vectors, text.mask), _max(text.vectors, text.mask)]
        # Shape: (batch_size, 4, width)
        pooled = torch.stack(parts, dim=1)
        return drop_outputs(self._inference_encoder, pooled, self.dropout).flatten(start_dim=1)


def _mean(vectors: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    weights = mask.to(vectors.dtype).unsqueeze(1)
    return (weights @ vectors).squeeze(1) / weights.sum(dim=2)


def _max(vectors: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    is_padding = (~mask).unsqueeze(-1).to(vectors.dtype)
    real = vectors + is_padding * torch.finfo(vectors.dtype).min
    # `max` also finds the places, which only a gradient needs.
    return real.max(dim=1).values if real.requires_grad else real.amax(dim=1)
