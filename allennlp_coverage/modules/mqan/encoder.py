"""MQAN's encoder, and where coverage enters it."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Optional

import torch
from torch.nn.functional import pad

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.features import Coverage, PairCoverage, Text
from allennlp_coverage.modules.fast_lstm import FastLstm
from allennlp_coverage.modules.mqan.layers import EncoderLayer, Shape, Source, attend

LAYERS = ("embeddings", "encoder")


class Covered(NamedTuple):
    # For every token, with zeros outside the content. Shape: (batch_size, length, num_features)
    context_features: torch.Tensor
    question_features: torch.Tensor
    # For the content alone, so that row 0 and position 0 are the user's first word.
    coverage: PairCoverage


class ContentCoverage(torch.nn.Module):
    """`options` are those of `Coverage`, and `layer`, which is one of `LAYERS`."""

    def __init__(self, width: int, options: Mapping[str, Any]) -> None:
        super().__init__()
        options = dict(options)
        self.layer = options.pop("layer", "encoder")
        if self.layer not in LAYERS:
            raise InputError(
                f"coverage.layer must be one of {', '.join(LAYERS)}, not {self.layer!r}."
            )
        try:
            self.coverage = Coverage(width, **options)
        except (TypeError, ValueError) as error:
            raise InputError(f"coverage: {error}") from None

    def forward(self, context: Source, question: Source) -> Covered:
        context_order, question_order = _content_first(context), _content_first(question)
        coverage = self.coverage(_pick(context, context_order), _pick(question, question_order))
        return Covered(
            _rows(coverage.premise.features, context_order.argsort(dim=1)),
            _rows(coverage.hypothesis.features, question_order.argsort(dim=1)),
            coverage,
        )


def _content_first(source: Source) -> torch.Tensor:
    return (~source.is_content).byte().sort(dim=1, stable=True).indices


def _pick(source: Source, order: torch.Tensor) -> Text:
    """The content as a text of its own, to which the rest is padding."""
    mask: Any = source.is_content.gather(1, order)
    return Text(_rows(source.vectors, order), mask, source.word_ids.gather(1, order), source.words)


def _rows(vectors: torch.Tensor, order: torch.Tensor) -> torch.Tensor:
    return vectors.gather(1, order.unsqueeze(-1).expand_as(vectors))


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


class Refined(NamedTuple):
    # Each self-attention layer's output. Shape of each: (batch_size, length, hidden_dim)
    layers: list[torch.Tensor]
    # The last BiLSTM's outputs, and its last cells with the shape (batch_size, hidden_dim).
    outputs: torch.Tensor
    last_cell: torch.Tensor


class Refiner(torch.nn.Module):
    """Compression by a BiLSTM, self-attention with no positional encoding, and a last BiLSTM."""

    def __init__(self, input_dim: int, shape: Shape) -> None:
        super().__init__()
        self.compression = bilstm(input_dim, shape)
        self.dropout = torch.nn.Dropout(shape.dropout)
        self.layers = torch.nn.ModuleList(EncoderLayer(shape) for _ in range(shape.num_layers))
        self.final = bilstm(shape.hidden_dim, shape)

    def forward(self, inputs: torch.Tensor, mask: torch.Tensor) -> Refined:
        states = [self.dropout(self.compression(inputs, mask))]
        for layer in self.layers:
            states.append(layer(states[-1], mask))
        return Refined(states[1:], *self.final.run(states[-1], mask))


def bilstm(input_dim: int, shape: Shape) -> FastLstm:
    return FastLstm(input_dim, shape.hidden_dim // 2, bidirectional=True)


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
