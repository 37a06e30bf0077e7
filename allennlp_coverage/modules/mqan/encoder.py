"""MQAN's encoder, and where coverage enters it."""

from typing import NamedTuple, Optional

import torch

from allennlp_coverage.features import PairCoverage
from allennlp_coverage.modules.mqan.coattention import Coattention
from allennlp_coverage.modules.mqan.content_coverage import ContentCoverage
from allennlp_coverage.modules.mqan.refiner import Refiner, bilstm
from allennlp_coverage.modules.mqan.shape import Shape
from allennlp_coverage.modules.mqan.source import Source


class Encoded(NamedTuple):
    # With the final encodings as their vectors.
    context: Source
    question: Source
    # What the decoder's Transformer layers attend to, one each.
    context_layers: list[torch.Tensor]
    # Shape: (batch_size, hidden_dim)
    context_cell: torch.Tensor
    coverage: Optional[PairCoverage]


class Encoder(torch.nn.Module):
    """
    Coverage at the layer `embeddings` compares the projected words and feeds the shared BiLSTM.
    At `encoder` it compares that BiLSTM's outputs and feeds each covered text's compression.
    """

    def __init__(self, input_dim: int, shape: Shape, coverage: Optional[ContentCoverage]) -> None:
        super().__init__()
        width = shape.hidden_dim
        self.coverage = coverage
        self._layer = coverage.layer if coverage else None
        self._covers_context = bool(coverage and coverage.coverage.both_texts)
        features = coverage.coverage.num_features if coverage else 0
        early, late = (features, 0) if self._layer == "embeddings" else (0, features)

        self.projection = torch.nn.Sequential(
            torch.nn.Dropout(shape.dropout), torch.nn.Linear(input_dim, width)
        )
        self.shared = bilstm(width + early, shape)
        self.coattention = Coattention(width, shape.coattention_dropout)
        self.context_refiner = Refiner(4 * width + late * self._covers_context, shape)
        self.question_refiner = Refiner(4 * width + late, shape)

    def forward(self, context: Source, question: Source) -> Encoded:
        # Each of these lists has the context, then the question.
        words = [text.with_vectors(self.projection(text.vectors)) for text in (context, question)]
        early, early_coverage = self._cover("embeddings", *words)
        states = [
            text.with_vectors(self.shared(torch.cat([text.vectors, *features], dim=-1), text.mask))
            for text, features in zip(words, early, strict=True)
        ]
        late, late_coverage = self._cover("encoder", *states)
        if not self._covers_context:
            late[0] = []
        joined = [
            torch.cat([summaries, state.vectors, word.vectors, *features], dim=-1)
            for summaries, state, word, features in zip(
                self.coattention(*states), states, words, late, strict=True
            )
        ]
        of_context = self.context_refiner(joined[0], context.mask)
        of_question = self.question_refiner(joined[1], question.mask)
        return Encoded(
            context.with_vectors(of_context.outputs),
            question.with_vectors(of_question.outputs),
            of_context.layers,
            of_context.last_cell,
            early_coverage or late_coverage,
        )

    def _cover(
        self, layer: str, context: Source, question: Source
    ) -> tuple[list[list[torch.Tensor]], Optional[PairCoverage]]:
        """What to append to each text at this layer: its features, or nothing."""
        if self.coverage is None or layer != self._layer:
            return [[], []], None
        covered = self.coverage(context, question)
        return [[covered.context_features], [covered.question_features]], covered.coverage
