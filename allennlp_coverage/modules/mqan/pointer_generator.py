"""MQAN's multi-pointer-generator."""

import torch
from torch.nn.functional import pad

from allennlp_coverage.modules.mqan.recurrent_decoder import Reading, Steps
from allennlp_coverage.modules.mqan.source import Source


class PointerGenerator(torch.nn.Module):
    """Mixes generating a word of the vocabulary with copying from the context or the question."""

    def __init__(self, width: int, vocabulary_size: int, dropout: float) -> None:
        super().__init__()
        self.generator = torch.nn.Linear(width, vocabulary_size)
        # Whether to generate rather than copy, and whether to copy from the context.
        self.generate_switch = torch.nn.Linear(4 * width, 1)
        self.context_switch = torch.nn.Linear(4 * width, 1)
        self.dropout = torch.nn.Dropout(dropout)

    def forward(
        self, steps: Steps, context: Source, question: Source, num_ids: int
    ) -> torch.Tensor:
        """Each word id's probability, with the shape (batch_size, num_steps, num_ids)."""
        generate = self._switch(self.generate_switch, steps, steps.context)
        from_context = self._switch(self.context_switch, steps, steps.question)

        generated = generate * self.generator(steps.outputs).float().softmax(dim=-1)
        mixture = pad(generated, (0, num_ids - self.generator.out_features))
        for source, reading, share in (
            (context, steps.context, from_context),
            (question, steps.question, 1 - from_context),
        ):
            ids = source.word_ids.unsqueeze(1).expand_as(reading.weights)
            mixture = mixture.scatter_add(-1, ids, (1 - generate) * share * reading.weights)
        return mixture

    def _switch(self, switch: torch.nn.Linear, steps: Steps, reading: Reading) -> torch.Tensor:
        joined = torch.cat([steps.hidden, reading.summary, steps.inputs], dim=-1)
        # Single precision even under autocast, since the loss takes the mixture's logarithm.
        return switch(self.dropout(joined)).float().sigmoid()
