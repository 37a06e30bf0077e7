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

    def forward(
        self, texts: Sequence[Any], is_content: Sequence[Any]
    ) -> tuple[list[torch.Tensor], PairCoverage]:
        """
        For the context and the question, every token's features, with zeros outside the content.
        Shape of each: (batch_size, length, num_features)

        The coverage is for the content alone, so its position 0 is the user's first word.
        """
        # The rows of a batch have one template, and what follows the content is its padding.
        starts = [int(mask[0].byte().argmax()) for mask in is_content]
        contents = [
            Text(text.vectors[:, start:], mask[:, start:], text.spellings[:, start:], text.words)
            for text, mask, start in zip(texts, is_content, starts, strict=True)
        ]
        found = self.coverage(*contents)
        features = [
            pad(own.features, (0, 0, start, 0))
            for own, start in zip((found.premise, found.hypothesis), starts, strict=True)
        ]
        return features, found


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
        """Each self-attention layer's output, and the last BiLSTM's."""
        states = [self.dropout(self.compression(inputs, mask))]
        for layer in self.layers:
            states.append(layer(states[-1], mask))
        return states[1:], self.final.run(states[-1], mask)


def bilstm(input_dim: int, shape: Shape) -> FastLstm:
    return FastLstm(input_dim, shape.hidden_dim // 2, bidirectional=True)


class Encoded(NamedTuple):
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
    Coverage at the layer `embeddings` compares the projected words and feeds the shared BiLSTM.
    At `encoder` it compares that BiLSTM's outputs and feeds each covered text's compression.
    """

    def __init__(self, input_dim: int, shape: Shape, coverage: Optional[ContentCoverage]) -> None:
        super().__init__()
        width = shape.hidden_dim
        self.coverage = coverage
        features = coverage.coverage.num_features if coverage else 0
        early = features if coverage and coverage.layer == "embeddings" else 0
        late = features - early
        self._late_for_context = late if coverage and coverage.coverage.both_texts else 0

        self.projection = torch.nn.Sequential(
            torch.nn.Dropout(shape.dropout), torch.nn.Linear(input_dim, width)
        )
        self.shared = bilstm(width + early, shape)
        self.coattention = Coattention(width, shape.coattention_dropout)
        self.context_refiner = Refiner(4 * width + self._late_for_context, shape)
        self.question_refiner = Refiner(4 * width + late, shape)

    def forward(self, texts: Sequence[Text], is_content: Sequence[torch.Tensor]) -> Encoded:
        """
        Each list, given or made here, has the context and then the question. `is_content` is true
        on the user's words: false on padding, markers and a task's template.
        """
        words = [text.with_vectors(self.projection(text.vectors)) for text in texts]
        early, early_coverage = self._cover("embeddings", words, is_content)
        states = [
            text.with_vectors(self.shared(torch.cat([text.vectors, features], dim=-1), text.mask))
            for text, features in zip(words, early, strict=True)
        ]
        late, late_coverage = self._cover("encoder", states, is_content)
        late[0] = late[0][..., : self._late_for_context]
        joined = [
            torch.cat([summaries, state.vectors, word.vectors, features], dim=-1)
            for summaries, state, word, features in zip(
                self.coattention(*states), states, words, late, strict=True
            )
        ]
        context, question = texts
        layers, of_context = self.context_refiner(joined[0], context.mask)
        _, of_question = self.question_refiner(joined[1], question.mask)
        return Encoded(
            context.with_vectors(of_context.outputs),
            question.with_vectors(of_question.outputs),
            layers,
            of_context.last_cell,
            early_coverage or late_coverage,
        )

    def _cover(
        self, layer: str, texts: Sequence[Text], is_content: Sequence[torch.Tensor]
    ) -> tuple[list[torch.Tensor], Optional[PairCoverage]]:
        """What to append to each text at this layer: its features, or no columns."""
        if self.coverage is None or layer != self.coverage.layer:
            return [text.vectors[..., :0] for text in texts], None
        return self.coverage(texts, is_content)
