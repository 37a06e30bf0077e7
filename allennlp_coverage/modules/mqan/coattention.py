"""MQAN's dual coattention."""

import torch
from torch.nn.functional import pad

from allennlp_coverage.modules.mqan.source import Source, attend


class Coattention(torch.nn.Module):
    """
    Each text attends to the other, and then by the same weights to the other's summaries of it.

    A learned sentinel stands before each text, so that a word may align with nothing.
    """

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.context_sentinel = torch.nn.Parameter(torch.randn(width))
        self.question_sentinel = torch.nn.Parameter(torch.randn(width))
        self.question_projection = torch.nn.Linear(width, width)
        self.dropout = torch.nn.Dropout(dropout)

    def forward(self, context: Source, question: Source) -> tuple[torch.Tensor, torch.Tensor]:
        """For each text, the second round's summaries joined with the first round's."""
        contexts = _prepend(self.context_sentinel, self.dropout(context.vectors))
        questions = _prepend(self.question_sentinel, question.vectors)
        questions = self.question_projection(questions).tanh()

        # Shape: (batch_size, 1 + context_length, 1 + question_length), and its transpose's
        to_question = attend(contexts, questions, pad(question.mask, (1, 0), value=True))
        to_context = attend(questions, contexts, pad(context.mask, (1, 0), value=True))
        for_context, for_question = to_question @ questions, to_context @ contexts
        return (
            torch.cat([to_question @ for_question, for_context], dim=-1)[:, 1:],
            torch.cat([to_context @ for_context, for_question], dim=-1)[:, 1:],
        )


def _prepend(sentinel: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
    return torch.cat([sentinel.to(rows.dtype).expand(rows.size(0), 1, -1), rows], dim=1)
