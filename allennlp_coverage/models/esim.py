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

_NUM_STATISTICS, _EXPERT_WIDTH = 6, 32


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
        # Shape: (batch_size, num_labels)
        return self.layers(4 * (overlap_statistics(premise, hypothesis) - 0.5))


@torch.no_grad()
def overlap_statistics(premise: Text, hypothesis: Text) -> torch.Tensor:
    """
    For each pair: the share of the hypothesis's words that the premise has, and the reverse;
    whether it has them all; whether it has each two successive ones in succession; and the mean
    and the least of the hypothesis's cosine coverage values.
    """
    same, mask = same_spellings(hypothesis, premise), hypothesis.mask
    shared = same.any(dim=2)
    continues = (same & pad(same, (1, 0, 1, 0))[:, :-1, :-1]).any(dim=2)
    values = best_match(cosine_similarity(hypothesis.vectors, premise.vectors), premise.mask).value
    statistics = [
        shared.sum(dim=1) / mask.sum(dim=1),
        same.any(dim=1).sum(dim=1) / premise.mask.sum(dim=1),
        (shared | ~mask).all(dim=1),
        shared[:, 0] & (continues | ~mask)[:, 1:].all(dim=1),
        (values * mask).sum(dim=1) / mask.sum(dim=1),
        values.masked_fill(~mask, 1).amin(dim=1),
    ]
    return torch.stack([each.to(premise.vectors.dtype) for each in statistics], dim=1)


@Model.register("coverage_esim")
class CoverageESIM(PairClassifier, ESIM):
    """
    The stock ESIM, whose `encoder` or `inference_encoder` may be a `coverage` encoder.

    It has the stock model's config keys and parameter names. With plain encoders and the same
    weights it gives the same outputs.

    # Parameters

    debias : train in a product with an `OverlapExpert`, so that the model gains nothing by
        learning what the expert knows. The expert has no part in an answer.
    two_way : answer entailment only if it is likelier than the other labels together. By default,
        if the model was trained on two-way labels.
    calibration : a `temperature` and `biases` by label, as `allennlp-coverage calibrate` fits them.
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
        """How the names begin of the parameters that have a row for each label."""
        return (f"_output_logit._linear_layers.{len(self._output_logit._linear_layers) - 1}.",)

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
        expert = self._expert if self.training and label is not None else None
        output = self._outputs(logits, label, metadata, expert(*embedded) if expert else None)
        return output | {"coverage": coverage}

    def classify(
        self, premise: Text, hypothesis: Text
    ) -> tuple[torch.Tensor, Optional[PairCoverage]]:
        """From word vectors to logits of shape (batch_size, num_labels), not yet calibrated."""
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
        # The default softmax scores padding as 0, which swamps very negative real scores.
        attention = masked_softmax(similarity, other.mask, memory_efficient=True)
        # Padding is a third of a batch, and this is the widest layer, so it gets real words only.
        real = text.mask.flatten().nonzero().squeeze(1)
        # Shape of each: (num_words, width)
        words, aligned = (
            each.flatten(0, 1).index_select(0, real)
            for each in (text.vectors, attention @ other.vectors)
        )
        projected = self._project(words, aligned)
        batch_size, length = text.mask.shape
        padded = projected.new_zeros(batch_size * length, projected.size(1))
        return text.with_vectors(padded.index_put_((real,), projected).view(batch_size, length, -1))

    def _project(self, words: torch.Tensor, aligned: torch.Tensor) -> torch.Tensor:
        """The difference is linear in the two, so its weights can be added to theirs."""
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
        parts = [
            pool(text.vectors, text.mask)
            for text in (premise, hypothesis)
            for pool in (_mean, _max)
        ]
        # Shape: (batch_size, 4, width)
        pooled = torch.stack(parts, dim=1)
        return drop_outputs(self._inference_encoder, pooled, self.dropout).flatten(start_dim=1)


def _mean(vectors: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    weights = mask.to(vectors.dtype).unsqueeze(1)
    return (weights @ vectors).squeeze(1) / weights.sum(dim=2)


def _max(vectors: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    real = vectors + (~mask).unsqueeze(-1).to(vectors.dtype) * torch.finfo(vectors.dtype).min
    # `max` also finds the places, which only a gradient needs.
    return real.max(dim=1).values if real.requires_grad else real.amax(dim=1)
