"""Coverage between the user's words in two texts that also hold markers and a template."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from allennlp.common.checks import ConfigurationError

from allennlp_coverage.features import Coverage, PairCoverage, Text
from allennlp_coverage.modules.mqan.source import Source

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
            raise ConfigurationError(
                f"coverage.layer must be one of {', '.join(LAYERS)}, not {self.layer!r}."
            )
        try:
            self.coverage = Coverage(width, **options)
        except (TypeError, ValueError) as error:
            raise ConfigurationError(f"coverage: {error}") from None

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
