"""MQAN's encoder, and where coverage enters it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Optional

import torch
from torch.nn.functional import pad

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.features import Coverage, PairCoverage, Text
from allennlp_coverage.modules.fast_lstm import FastLstm, LstmResult
from allennlp_coverage.modules.mqan.layers import EncoderLayer, Shape, attend

LAYERS = ("embeddings", "encoder")


class ContentCoverage(torch.nn.Module):
    """
    Coverage of the *content*: the user's words, without markers and a task's template.

    # Parameters

    width : the width of both texts' vectors.
    options : the parameters of `Coverage`, and `layer`, which is one of `LAYERS`.
    """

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

    def forward(
        self, texts: Sequence[Any], is_content: Sequence[Any]
    ) -> tuple[list[torch.Tensor], PairCoverage]:
        """
        Returns the features of the context and of the question, and the coverage behind them.

        The features have the shape (batch_size, length, num_features), with zeros outside the
        content. The coverage is for the content alone, so its position 0 is the user's first word.
        """
        # The rows of a batch have one template, and what follows the content is its padding.
        starts = [int(mask[0].byte().argmax()) for mask in is_content]
        contents = [
            Text(text.vectors[:, start:], mask[:, start:], text.spellings[:, start:], text.words)
            for text, mask, start in zip(texts, is_content, starts, strict=True)
        ]
        coverage = self.coverage(*contents)
        context_start, question_start = starts
        features = [
            pad(coverage.premise.features, (0, 0, context_start, 0)),
            pad(coverage.hypothesis.features, (0, 0, question_start, 0)),
        ]
        return features, coverage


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

    def forward(self, context: Text, question: Text) -> tuple[torch.Tensor, torch.Tensor]:
        """
        What the `context` has gathered of the `question`, and the question of the context.

        Each is the second round's summaries, joined with the first round's.
        """
        contexts = _prepend(self.context_sentinel, self.dropout(context.vectors))
        questions = _prepend(self.question_sentinel, question.vectors)
        questions = self.question_projection(questions).tanh()

        # Shape: (batch_size, 1 + context_length, 1 + question_length)
        to_question = attend(contexts, questions, pad(question.mask, (1, 0), value=True))
        # Shape: (batch_size, 1 + question_length, 1 + context_length)
        to_context = attend(questions, contexts, pad(context.mask, (1, 0), value=True))
        for_context, for_question = to_question @ questions, to_context @ contexts
        of_context = torch.cat([to_question @ for_question, for_context], dim=-1)
        of_question = torch.cat([to_context @ for_context, for_question], dim=-1)
        return of_context[:, 1:], of_question[:, 1:]  # Without the sentinels.


def _prepend(sentinel: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
    return torch.cat([sentinel.to(rows.dtype).expand(rows.size(0), 1, -1), rows], dim=1)


class Refiner(torch.nn.Module):
    """Compression by a BiLSTM, self-attention with no positional encoding, and a last BiLSTM."""

    def __init__(self, input_dim: int, shape: Shape) -> None:
        super().__init__()
        self.compression = bilstm(input_dim, shape)
        self.dropout = torch.nn.Dropout(shape.dropout)
        self.layers = torch.nn.ModuleList(EncoderLayer(shape) for _ in range(shape.num_layers))
        self.final = bilstm(shape.hidden_dim, shape)

    def forward(
        self, inputs: torch.Tensor, mask: torch.Tensor
    ) -> tuple[list[torch.Tensor], LstmResult]:
        """
        Each self-attention layer's output, and the last BiLSTM's, for `inputs` with this `mask`.
        """
        states = self.dropout(self.compression(inputs, mask))
        by_layer = []
        for layer in self.layers:
            states = layer(states, mask)
            by_layer.append(states)
        return by_layer, self.final.run(states, mask)


def bilstm(input_dim: int, shape: Shape) -> FastLstm:
    """A BiLSTM whose two directions together are `shape.hidden_dim` wide."""
    return FastLstm(input_dim, shape.hidden_dim // 2, bidirectional=True)


class Encoded(NamedTuple):
    """What the encoder gives the decoder."""

    # Their vectors are the final encodings, and their spellings index the decoder's distribution.
    context: Text
    question: Text
    # One for each of the decoder's layers. Shape of each: (batch_size, length, hidden_dim)
    context_layers: list[torch.Tensor]
    # Shape: (batch_size, hidden_dim)
    context_cell: torch.Tensor
    coverage: Optional[PairCoverage]


class Encoder(torch.nn.Module):
    """
    A projection and a BiLSTM that both texts share, coattention, and a `Refiner` for each text.

    Coverage at the layer `embeddings` compares the projected words and feeds the shared BiLSTM.
    At `encoder` it compares that BiLSTM's outputs and feeds each covered text's `Refiner`.
    """

    def __init__(self, input_dim: int, shape: Shape, coverage: Optional[ContentCoverage]) -> None:
        super().__init__()
        width = shape.hidden_dim
        self.coverage = coverage
        # How many features join the input of the shared BiLSTM, and of each text's refiner.
        for_shared = for_context = for_question = 0
        if coverage is not None and coverage.layer == "embeddings":
            for_shared = coverage.coverage.num_features
        elif coverage is not None:
            for_question = coverage.coverage.num_features
            for_context = for_question if coverage.coverage.both_texts else 0
        self._num_context_features = for_context

        self.projection = torch.nn.Sequential(
            torch.nn.Dropout(shape.dropout), torch.nn.Linear(input_dim, width)
        )
        self.shared = bilstm(width + for_shared, shape)
        self.coattention = Coattention(width, shape.coattention_dropout)
        self.context_refiner = Refiner(4 * width + for_context, shape)
        self.question_refiner = Refiner(4 * width + for_question, shape)

    def forward(self, texts: Sequence[Text], is_content: Sequence[torch.Tensor]) -> Encoded:
        """
        Encodes the context and the question, which every list here has in that order.

        `is_content` is true on the user's words, and false on padding, markers and a template.
        """
        words = [text.with_vectors(self.projection(text.vectors)) for text in texts]
        word_features, word_coverage = self._cover("embeddings", words, is_content)
        states = [
            text.with_vectors(self.shared(torch.cat([text.vectors, features], dim=-1), text.mask))
            for text, features in zip(words, word_features, strict=True)
        ]
        state_features, state_coverage = self._cover("encoder", states, is_content)
        # A context that is not covered gets no columns, in place of its zeros.
        state_features[0] = state_features[0][..., : self._num_context_features]
        context_inputs, question_inputs = (
            torch.cat([summaries, state.vectors, word.vectors, features], dim=-1)
            for summaries, state, word, features in zip(
                self.coattention(*states), states, words, state_features, strict=True
            )
        )
        context, question = texts
        context_layers, of_context = self.context_refiner(context_inputs, context.mask)
        _, of_question = self.question_refiner(question_inputs, question.mask)
        return Encoded(
            context=context.with_vectors(of_context.outputs),
            question=question.with_vectors(of_question.outputs),
            context_layers=context_layers,
            context_cell=of_context.last_cell,
            coverage=word_coverage or state_coverage,
        )

    def _cover(
        self, layer: str, texts: Sequence[Text], is_content: Sequence[torch.Tensor]
    ) -> tuple[list[torch.Tensor], Optional[PairCoverage]]:
        """What to append to each text at this layer: its features, or no columns."""
        if self.coverage is None or layer != self.coverage.layer:
            return [text.vectors[..., :0] for text in texts], None
        return self.coverage(texts, is_content)
