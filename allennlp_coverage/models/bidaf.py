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
from torch.nn.functional import cross_entropy, embedding, pad

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.data.readers import NO_SPAN
from allennlp_coverage.features import Text
from allennlp_coverage.models.parts import (
    Metadata,
    abstain,
    check_chain,
    check_width,
    embed,
    forget_earlier_batches,
    refuse_nan,
    with_described_coverage,
)
from allennlp_coverage.modules.coverage_encoder import drop_outputs, encode_pair
from allennlp_coverage.modules.fast_bidaf import (
    MergedPassage,
    WithStart,
    distinct_words,
    encode_characters_once,
    encode_structured,
    ignores_context,
)
from allennlp_coverage.modules.fast_dropout import FastDropout
from allennlp_coverage.scoring.metrics import QaMetrics


@Model.register("coverage_bidaf")
class CoverageBiDAF(BidirectionalAttentionFlow):
    """
    The stock BiDAF, whose `phrase_layer` may be a `coverage` encoder.

    The passage is coverage's premise and the question its hypothesis. The model has the stock
    config keys and parameter names. With a plain encoder and the same weights it gives the same
    outputs.

    # Parameters

    vocab : the vocabulary, which AllenNLP fills in.
    text_field_embedder : gives one vector for each token.
    phrase_layer : encodes the passage and the question, each on its own.
    modeling_layer : encodes the passage after the attention, and reads 4 times the width that
        `phrase_layer` gives.
    span_end_encoder : encodes the passage once more, to find the answer's end.
    max_answer_tokens : the longest answer that is considered; by default any.
    abstain_below : give no answer if the best one's probability is lower. `calibrate` fits it.
    kwargs : the other parameters of the stock `bidaf`, such as `matrix_attention` and `dropout`.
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
        abstain_below: float = 0.0,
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
        if max_answer_tokens is not None and max_answer_tokens < 1:
            raise InputError(
                f"max_answer_tokens must be at least 1, or null, not {max_answer_tokens}."
            )
        self._max_answer_tokens = max_answer_tokens
        self.abstain_below = abstain_below
        self._dropout: Any = FastDropout(getattr(self._dropout, "p", 0.0))
        self._metrics = QaMetrics()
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
        if not self.training:
            forget_earlier_batches(self._text_field_embedder)
        encoded = encode_pair(
            self._phrase_layer,
            self._embed(passage, metadata, "passage"),
            self._embed(question, metadata, "question"),
        )
        mask = encoded.premise.mask
        merged = self._attend(encoded.premise, encoded.hypothesis)
        modeled = self._dropout(encode_structured(self._modeling_layer, merged, mask))
        start_logits = self._point(self._span_start_predictor, merged.whole, modeled, mask)

        # Shape: (batch_size, 1, width)
        expected_start = start_logits.softmax(dim=-1).unsqueeze(1) @ modeled
        with_start = WithStart(merged, modeled, expected_start)
        ends = self._dropout(encode_structured(self._span_end_encoder, with_start, mask))
        end_logits = self._point(self._span_end_predictor, merged.whole, ends, mask)

        output = _answer(start_logits, end_logits, self._max_answer_tokens)
        if span_start is not None and span_end is not None:
            total = _summed_loss(start_logits, span_start) + _summed_loss(end_logits, span_end)
            num_spans = (span_start != NO_SPAN).sum()
            output |= {"loss": total / num_spans.clamp(min=1), "batch_size": num_spans}
        if metadata is not None:
            output |= _in_words(output["best_span"], metadata)
            output |= abstain(output, 0 if self.training else self.abstain_below)
            golds = [row.get("answer_texts", []) for row in metadata]
            self._metrics(output["best_span_str"], golds)
        return output | {
            "passage_question_attention": merged.attention,
            "coverage": encoded.coverage,
            "metadata": metadata,
        }

    def _embed(self, tensors: TextFieldTensors, metadata: Optional[Metadata], name: str) -> Text:
        embedder = self._text_field_embedder
        # Dropout and AllenNLP Interpret each need a vector for every occurrence of a word.
        is_predicting = not self.training and not torch.is_grad_enabled()
        embeds_words_once = (
            is_predicting and ignores_context(embedder) and self._get_prediction_device() < 0
        )

        def vectors_of(words: TextFieldTensors) -> torch.Tensor:
            if embeds_words_once:
                row, places = distinct_words(words)
                return embedding(places, self._highway_layer(embedder(row))[0])
            return self._highway_layer(embedder(words))

        return embed(vectors_of, tensors, metadata, name)

    def _attend(self, passage: Text, question: Text) -> MergedPassage:
        """The passage merged with the attention in both directions."""
        words = drop_outputs(self._phrase_layer, passage.vectors, self._dropout)
        asked = drop_outputs(self._phrase_layer, question.vectors, self._dropout)
        # Shape: (batch_size, passage_length, question_length)
        similarity = self._matrix_attention(words, asked)
        question_mask = cast(torch.BoolTensor, question.mask.unsqueeze(1))
        attention = masked_softmax(similarity, question_mask, memory_efficient=True)
        relevance = masked_max(similarity, question_mask, dim=-1)
        weights = masked_softmax(relevance, passage.mask, memory_efficient=True)
        # Shape: (batch_size, 1, width)
        summary = weights.unsqueeze(1) @ words
        aligned = attention @ asked
        whole = torch.cat([words, aligned, words * aligned, words * summary], dim=-1)
        return MergedPassage(words, asked, attention, whole, summary)

    def _point(
        self, layer: Any, merged: torch.Tensor, states: torch.Tensor, mask: torch.Tensor
    ) -> torch.Tensor:
        """A pointing layer's logits for `merged` and `states`, without joining them."""
        linear = layer._module
        of_merged, of_states = linear.weight[0].split([merged.size(2), states.size(2)])
        # Shape: (batch_size, passage_length)
        logits = self._dropout(merged) @ of_merged + self._dropout(states) @ of_states + linear.bias
        return logits.masked_fill(~mask, min_value_of_dtype(logits.dtype))

    @override
    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        return self._metrics.get_metric(reset)

    @override(check_signature=False)
    def make_output_human_readable(self, output_dict: JsonDict) -> JsonDict:
        """Puts `coverage` into words."""
        return with_described_coverage(output_dict, "passage", "question")


@torch.no_grad()
def best_span(
    start_scores: torch.Tensor, end_scores: torch.Tensor, max_length: Optional[int] = None
) -> torch.Tensor:
    """
    The first and last token of the span with the largest sum of its start's and end's scores.

    Ties go to the earliest span.

    # Parameters

    start_scores, end_scores : each token's scores, of shape (batch_size, length). The caller gives
        padding scores that cannot win.
    max_length : the most tokens in a span.
    """
    length = start_scores.size(1)
    window = min(max_length or length, length)
    # For each end, the best score of a start within the window that closes there.
    if window == length:
        best_starts = start_scores.cummax(dim=1).values
    else:
        padded = pad(start_scores, (window - 1, 0), value=-torch.inf)
        best_starts = padded.unfold(1, window, 1).amax(dim=2)
    # Shape: (batch_size, 1)
    end = (best_starts + end_scores).argmax(dim=1, keepdim=True)
    distance = end - torch.arange(length, device=end.device)
    outside = (distance < 0) | (distance >= window)
    start = start_scores.masked_fill(outside, -torch.inf).argmax(dim=1, keepdim=True)
    return torch.cat([start, end], dim=1)


def _summed_loss(logits: torch.Tensor, gold: torch.Tensor) -> torch.Tensor:
    return cross_entropy(logits, gold.view(-1), ignore_index=NO_SPAN, reduction="sum")


def _answer(
    start_logits: torch.Tensor, end_logits: torch.Tensor, max_length: Optional[int]
) -> JsonDict:
    span = best_span(start_logits, end_logits, max_length)
    start_probs, end_probs = start_logits.softmax(dim=-1), end_logits.softmax(dim=-1)
    probability = start_probs.gather(1, span[:, :1]) * end_probs.gather(1, span[:, 1:])
    refuse_nan(probability)
    return {
        "span_start_logits": start_logits,
        "span_start_probs": start_probs,
        "span_end_logits": end_logits,
        "span_end_probs": end_probs,
        "best_span": span,
        "best_span_probability": probability.squeeze(1),
    }


def _in_words(span: torch.Tensor, metadata: Metadata) -> JsonDict:
    """The outputs that give each span as text and as offsets, with the tokens that it refers to."""
    offsets, answers = [], []
    for (first, last), row in zip(span.tolist(), metadata, strict=True):
        start, end = row["token_offsets"][first][0], row["token_offsets"][last][1]
        offsets.append([start, end])
        answers.append(row["original_passage"][start:end])
    output: JsonDict = {"best_span_str": answers, "best_span_offsets": offsets}
    for key in ("question_tokens", "passage_tokens", "token_offsets"):
        output[key] = [row[key] for row in metadata]
    return output
