"""Coverage as one layer from tensors to tensors."""

from collections.abc import Sequence
from typing import Any, Optional

import torch

from allennlp_coverage.features.coverage import Coverage
from allennlp_coverage.features.texts import Text


class AppendCoverage(torch.nn.Module):
    """
    Appends each word's coverage to its vector. It takes the parameters of `Coverage`, but by
    default compares by cosine and covers both texts.
    """

    def __init__(
        self, input_dim: int, features: Sequence[str] = ("value",), **options: Any
    ) -> None:
        super().__init__()
        options = {"similarity": "cosine", "both_texts": True, **options}
        self.coverage = Coverage(input_dim, features, **options)
        self.output_dim = input_dim + self.coverage.num_features

    def forward(
        self,
        premise: torch.Tensor,
        hypothesis: torch.Tensor,
        premise_mask: Optional[torch.Tensor] = None,
        hypothesis_mask: Optional[torch.Tensor] = None,
        premise_ids: Optional[torch.Tensor] = None,
        hypothesis_ids: Optional[torch.Tensor] = None,
        premise_words: Optional[Sequence[Sequence[str]]] = None,
        hypothesis_words: Optional[Sequence[Sequence[str]]] = None,
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """
        Both texts, of shape (batch_size, length, input_dim), widened to `output_dim`.

        A mask is true on real words; without one there is no padding. Ids are equal where words
        are spelled alike, and only features such as `same_word` need them. Typed coverage needs
        the words, and a feature of your own may.
        """
        found = self.coverage(
            _text(premise, premise_mask, premise_ids, premise_words),
            _text(hypothesis, hypothesis_mask, hypothesis_ids, hypothesis_words),
        )
        return (
            torch.cat([premise, found.premise.features], dim=-1),
            torch.cat([hypothesis, found.hypothesis.features], dim=-1),
        )


def _text(
    vectors: torch.Tensor,
    mask: Optional[torch.Tensor],
    ids: Optional[torch.Tensor],
    words: Optional[Sequence[Sequence[str]]],
) -> Text:
    real: Any = (vectors.new_ones(vectors.shape[:2]) if mask is None else mask).bool()
    if vectors.dim() != 3 or real.shape != vectors.shape[:2] or not real.any(dim=1).all():
        raise ValueError(
            "Expected vectors of shape (batch_size, length, width), and a mask of shape "
            "(batch_size, length) that is true on the real words, of which every row needs one."
        )
    return Text(vectors, real, ids, words)
