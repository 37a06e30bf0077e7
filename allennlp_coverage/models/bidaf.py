"""BiDAF (Seo et al. 2017) with coverage."""

from typing import Any, Optional, cast

import torch
from allennlp.common import JsonDict
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder, TextFieldEmbedder
from allennlp.nn.util import masked_max, masked_softmax, min_value_of_dtype
from allennlp_models.rc.models.bidaf import BidirectionalAttentionFlow
from overrides import override

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.features import Text
from allennlp_coverage.models.parts import (
    Metadata,
    check_chain,
    check_width,
    embed,
    forget_earlier_batches,
    num_output_features,
    with_described_coverage,
)
from allennlp_coverage.models.span_scorer import SpanScorer
from allennlp_coverage.modules.coverage_encoder import EncodedPair, drop_all_but_last, encode_pair
from allennlp_coverage.modules.distinct_words import (
    distinct_words,
    encode_characters_once,
    ignores_context,
)
from allennlp_coverage.modules.fast_dropout import FastDropout
from allennlp_coverage.modules.fast_lstm import encode_structured
from allennlp_coverage.modules.merged_passage import MergedPassage, WithStart


@Model.register("coverage_bidaf")
class CoverageBiDAF(BidirectionalAttentionFlow):
    """
    The stock BiDAF, whose `phrase_layer` may be a `coverage` encoder.

    The passage is coverage's premise and the question its hypothesis. The model has the stock
    config keys and parameter names. With a plain encoder and the same weights it gives the same
    outputs.

    # Parameters

    max_answer_tokens : the longest answer that is considered; by default any.
    """

    default_predictor = "coverage_qa"

    def __init__(
        self,
        vocab: Vocabulary,
        text_field_embedder: TextFieldEmbedder,
        phrase_layer: Seq2SeqEncoder,
        modeling_layer: Seq2SeqEncoder,
        span_end_encoder: Seq2SeqEncoder,
        max_answer_tokens: Optional[int] = None,
        **kwargs: Any,
    ) -> None:
        layers = {
            "text_field_embedder": text_field_embedder,
            "phrase_layer": phrase_layer,
            "modeling_layer": modeling_layer,
        }
        check_chain(layers, factors={"modeling_layer": 4})
        merged_dim, modeled_dim = modeling_layer.get_input_dim(), modeling_layer.get_output_dim()
        check_width(
            "The input width of span_end_encoder",
            span_end_encoder.get_input_dim(),
            merged_dim + 3 * modeled_dim,
            f"the {merged_dim} that modeling_layer reads and 3 times the {modeled_dim} it gives",
        )
        super().__init__(vocab, span_end_encoder=span_end_encoder, **layers, **kwargs)
        if not self._mask_lstms:
            raise InputError(
                "mask_lstms must be true: without masks an answer depends on its batch's padding."
            )
        self._dropout: Any = FastDropout(getattr(self._dropout, "p", 0.0))
        self._scorer = SpanScorer(max_answer_tokens)
        encode_characters_once(text_field_embedder)

    @override(check_signature=False)
    def forward(
        self,
        question: TextFieldTensors,
        passage: TextFieldTensors,
        span_start: Optional[torch.Tensor] = None,
        span_end: Optional[torch.Tensor] = None,
        metadata: Optional[Metadata] = None,
    ) -> JsonDict:
        """
        Takes the stock model's inputs. To its outputs it adds `best_span_offsets`,
        `best_span_probability`, `coverage` and `metadata`.

        A row whose span is `NO_SPAN` is left out of the loss, and still counts in the metrics.
        """
        encoded = self._encode(passage, question, metadata)
        mask = encoded.premise.mask
        merged = self._attend(encoded.premise, encoded.hypothesis)
        modeled = self._dropout(encode_structured(self._modeling_layer, merged, mask))
        start_logits = self._point(self._span_start_predictor, merged.whole, modeled, mask)

        with_start = WithStart(merged, modeled, start_logits.softmax(dim=-1).unsqueeze(1) @ modeled)
        ends = self._dropout(encode_structured(self._span_end_encoder, with_start, mask))
        end_logits = self._point(self._span_end_predictor, merged.whole, ends, mask)

        return self._scorer(start_logits, end_logits, span_start, span_end, metadata) | {
            "passage_question_attention": merged.attention,
            "coverage": encoded.coverage,
            "metadata": metadata,
        }

    def _encode(
        self, passage: TextFieldTensors, question: TextFieldTensors, metadata: Optional[Metadata]
    ) -> EncodedPair:
        if not self.training:
            forget_earlier_batches(self._text_field_embedder)
        *texts, coverage = encode_pair(
            self._phrase_layer,
            self._embed(passage, metadata, "passage"),
            self._embed(question, metadata, "question"),
        )
        kept = num_output_features(self._phrase_layer)
        premise, hypothesis = (
            text.with_vectors(drop_all_but_last(kept, text.vectors, self._dropout))
            for text in texts
        )
        return EncodedPair(premise, hypothesis, coverage)

    def _embed(self, tensors: TextFieldTensors, metadata: Optional[Metadata], name: str) -> Text:
        embedder = self._text_field_embedder

        def of_each(words: TextFieldTensors) -> torch.Tensor:
            return self._highway_layer(embedder(words))

        def of_distinct(words: TextFieldTensors) -> torch.Tensor:
            row, places = distinct_words(words)
            return torch.nn.functional.embedding(places, of_each(row)[0])

        # Dropout and AllenNLP Interpret each need a vector for every occurrence.
        shares = not (self.training or torch.is_grad_enabled()) and ignores_context(embedder)
        on_cpu = self._get_prediction_device() < 0
        return embed(of_distinct if shares and on_cpu else of_each, tensors, metadata, name)

    def _attend(self, passage: Text, question: Text) -> MergedPassage:
        """The passage merged with the attention in both directions."""
        # Shape: (batch_size, passage_length, question_length)
        similarity = self._matrix_attention(passage.vectors, question.vectors)
        question_mask = cast(torch.BoolTensor, question.mask.unsqueeze(1))
        attention = masked_softmax(similarity, question_mask, memory_efficient=True)
        relevance = masked_max(similarity, question_mask, dim=-1)
        weights = masked_softmax(relevance, passage.mask, memory_efficient=True)
        # Shape: (batch_size, 1, width)
        summary = weights.unsqueeze(1) @ passage.vectors
        return MergedPassage.of(passage.vectors, question.vectors, attention, summary)

    def _point(
        self, layer: Any, merged: torch.Tensor, states: torch.Tensor, mask: torch.Tensor
    ) -> torch.Tensor:
        # Shape: (batch_size, passage_length)
        first, second = layer._module.weight[0].split([merged.size(2), states.size(2)])
        logits = self._dropout(merged) @ first + self._dropout(states) @ second + layer._module.bias
        return logits.masked_fill(~mask, min_value_of_dtype(logits.dtype))

    @override
    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        return self._scorer.metrics.get_metric(reset)

    @override(check_signature=False)
    def make_output_human_readable(self, output_dict: JsonDict) -> JsonDict:
        """Puts `coverage` into words."""
        return with_described_coverage(output_dict, "passage", "question")
