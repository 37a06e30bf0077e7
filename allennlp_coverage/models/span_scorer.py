"""The answer, the loss and the metrics of a model that scores the starts and ends of spans."""

from typing import Optional

import torch
from allennlp.common import JsonDict
from allennlp.common.checks import ConfigurationError
from torch.nn.functional import cross_entropy

from allennlp_coverage.data.readers.qa_reader import NO_SPAN
from allennlp_coverage.metrics.qa import QaMetrics
from allennlp_coverage.models.numbers import refuse_nan
from allennlp_coverage.models.words import Metadata
from allennlp_coverage.modules.span_search import best_span


class SpanScorer:
    def __init__(self, max_answer_tokens: Optional[int] = None) -> None:
        if max_answer_tokens is not None and max_answer_tokens < 1:
            raise ConfigurationError(
                f"max_answer_tokens must be at least 1, or null, not {max_answer_tokens}."
            )
        self._max_answer_tokens = max_answer_tokens
        self.metrics = QaMetrics()

    def __call__(
        self,
        start_logits: torch.Tensor,
        end_logits: torch.Tensor,
        span_start: Optional[torch.Tensor],
        span_end: Optional[torch.Tensor],
        metadata: Optional[Metadata],
    ) -> JsonDict:
        """A model's outputs, from logits of shape (batch_size, length) with masked padding."""
        span = best_span(start_logits, end_logits, self._max_answer_tokens)
        start_probs, end_probs = start_logits.softmax(dim=-1), end_logits.softmax(dim=-1)
        probability = start_probs.gather(1, span[:, :1]) * end_probs.gather(1, span[:, 1:])
        refuse_nan(probability)
        output: JsonDict = {
            "span_start_logits": start_logits,
            "span_start_probs": start_probs,
            "span_end_logits": end_logits,
            "span_end_probs": end_probs,
            "best_span": span,
            "best_span_probability": probability.squeeze(1),
        }
        if span_start is not None and span_end is not None:
            total = sum(
                cross_entropy(logits, gold.view(-1), ignore_index=NO_SPAN, reduction="sum")
                for logits, gold in ((start_logits, span_start), (end_logits, span_end))
            )
            aligned = (span_start != NO_SPAN).sum()
            output |= {"loss": total / aligned.clamp(min=1), "batch_size": aligned}
        if metadata is not None:
            output |= _in_words(span, metadata)
            self.metrics(output["best_span_str"], [row.get("answer_texts", []) for row in metadata])
        return output


def _in_words(span: torch.Tensor, metadata: Metadata) -> JsonDict:
    offsets, answers = [], []
    for (first, last), row in zip(span.tolist(), metadata, strict=True):
        start, end = row["token_offsets"][first][0], row["token_offsets"][last][1]
        offsets.append([start, end])
        answers.append(row["original_passage"][start:end])
    echoed = ("question_tokens", "passage_tokens", "token_offsets")
    return {"best_span_str": answers, "best_span_offsets": offsets} | {
        key: [row[key] for row in metadata] for key in echoed
    }
