"""Coverage as one layer from tensors to tensors."""

from collections.abc import Sequence
from typing import Any, Optional

import torch

from allennlp_coverage.features.coverage import Coverage
from allennlp_coverage.features.texts import Text


class AppendCoverage(torch.nn.Module):
    """
    Appends each word's coverage features to its vector.

    # Parameters

    input_dim : the width of both texts' vectors. The result has the width `output_dim`.
    features : the names of the features to append, as in `Coverage`.
    options : the other parameters of `Coverage`. Two defaults differ: `similarity` is `cosine`,
        and `both_texts` is true.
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
        Returns the premise's and the hypothesis's vectors, widened to `output_dim`.

        # Parameters

        premise, hypothesis : word vectors of shape (batch_size, length, input_dim).
        premise_mask, hypothesis_mask : true on real words, and of shape (batch_size, length).
            Without a mask there is no padding.
        premise_ids, hypothesis_ids : integers of the masks' shapes, which are equal where words
            are spelled alike. Only features such as `same_word` need them.
        premise_words, hypothesis_words : each row's real words, as strings. Typed coverage needs
            them, and a feature of your own may.
        """
        coverage = self.coverage(
            _text(premise, premise_mask, premise_ids, premise_words),
            _text(hypothesis, hypothesis_mask, hypothesis_ids, hypothesis_words),
        )
        return (
            torch.cat([premise, coverage.premise.features], dim=-1),
            torch.cat([hypothesis, coverage.hypothesis.features], dim=-1),
        )


def _text(
    vectors: torch.Tensor,
    mask: Optional[torch.Tensor],
    ids: Optional[torch.Tensor],
    words: Optional[Sequence[Sequence[str]]],
) -> Text:
    if mask is None:
        mask = vectors.new_ones(vectors.shape[:2])
    is_real: Any = mask.bool()
    shapes_agree = vectors.dim() == 3 and is_real.shape == vectors.shape[:2]
    if not shapes_agree or not is_real.any(dim=1).all():
        raise ValueError(
            "Expected vectors of shape (batch_size, length, width), and a mask of shape "
            "(batch_size, length) that is true on the real words, of which every row needs one."
        )
    return Text(vectors, is_real, ids, words)
