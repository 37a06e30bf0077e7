"""The answer, the loss and the metrics of a model that scores the starts and ends of spans."""

from typing import Optional

import torch
from allennlp.common import JsonDict
from torch.nn.functional import cross_entropy, pad

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.data.readers import NO_SPAN
from allennlp_coverage.models.metrics import QaMetrics
from allennlp_coverage.models.parts import Metadata, refuse_nan


@torch.no_grad()
def best_span(
    start_scores: torch.Tensor, end_scores: torch.Tensor, max_length: Optional[int] = None
) -> torch.Tensor:
    """
    The first and last token of the span with the largest sum of its start's and end's scores.

    A span has at most `max_length` tokens, and ties go to the earliest. The scores have the shape
    (batch_size, length), and the caller gives padding scores that cannot win.
    """
    length = start_scores.size(1)
    window = min(max_length or length, length)
    # Shape: (batch_size, 1)
    end = (_trailing_max(start_scores, window) + end_scores).argmax(dim=1, keepdim=True)
    distance = end - torch.arange(length, device=end.device)
    outside = (distance < 0) | (distance >= window)
    start = start_scores.masked_fill(outside, -torch.inf).argmax(dim=1, keepdim=True)
    return torch.cat([start, end], dim=1)


def _trailing_max(scores: torch.Tensor, window: int) -> torch.Tensor:
    """
    At each position, the maximum of the last `window` scores (van Herk 1992).

    Cut into blocks of its own size, a window is the end of one block and the start of the next.
    """
    batch_size, length = scores.shape
    padded = pad(scores, (window - 1, -(length + window - 1) % window), value=-torch.inf)
    blocks = padded.view(batch_size, -1, window)
    from_block_start = blocks.cummax(dim=2).values.flatten(1)
    to_block_end = blocks.flip(2).cummax(dim=2).values.flip(2).flatten(1)
    return torch.maximum(to_block_end[:, :length], from_block_start[:, window - 1 :][:, :length])


class SpanScorer:
    def __init__(self, max_answer_tokens: Optional[int] = None) -> None:
        if max_answer_tokens is not None and max_answer_tokens < 1:
            raise InputError(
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
