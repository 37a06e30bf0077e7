"""A shallow model of the shortcut that a debiased model should not take."""

import torch
from torch.nn.functional import pad

from allennlp_coverage.features import Text
from allennlp_coverage.features.matching import best_match, cosine_similarity
from allennlp_coverage.features.texts import same_spellings

_NUM_STATISTICS = 6


class OverlapExpert(torch.nn.Module):
    """Guesses a pair's label from `overlap_statistics` alone (after Clark et al. 2019)."""

    def __init__(self, num_labels: int, hidden_dim: int = 32) -> None:
        super().__init__()
        self.layers = torch.nn.Sequential(
            torch.nn.Linear(_NUM_STATISTICS, hidden_dim),
            torch.nn.Tanh(),
            torch.nn.Linear(hidden_dim, num_labels),
        )

    def forward(self, premise: Text, hypothesis: Text) -> torch.Tensor:
        # Shape: (batch_size, num_labels)
        return self.layers(4 * (overlap_statistics(premise, hypothesis) - 0.5))


@torch.no_grad()
def overlap_statistics(premise: Text, hypothesis: Text) -> torch.Tensor:
    """
    For each pair: the share of the hypothesis's words that the premise has, and the reverse;
    whether it has them all; whether it has each two successive ones in succession; and the mean
    and the least of the hypothesis's cosine coverage values.
    """
    same, mask = same_spellings(hypothesis, premise), hypothesis.mask
    shared = same.any(dim=2)
    continues = (same & pad(same, (1, 0, 1, 0))[:, :-1, :-1]).any(dim=2)
    values = best_match(cosine_similarity(hypothesis.vectors, premise.vectors), premise.mask).value
    statistics = [
        shared.sum(dim=1) / mask.sum(dim=1),
        same.any(dim=1).sum(dim=1) / premise.mask.sum(dim=1),
        (shared | ~mask).all(dim=1),
        shared[:, 0] & (continues | ~mask)[:, 1:].all(dim=1),
        (values * mask).sum(dim=1) / mask.sum(dim=1),
        values.masked_fill(~mask, 1).amin(dim=1),
    ]
    return torch.stack([each.to(premise.vectors.dtype) for each in statistics], dim=1)
