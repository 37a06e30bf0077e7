"""Matches that heed word order."""

from typing import NamedTuple

import torch
from torch.nn.functional import pad

from allennlp_coverage.features.matching import ScoredMatch, best_match
from allennlp_coverage.features.texts import Text


class Alignment(NamedTuple):
    # Each word's match. Of equally good ones, it is the first whose neighbours fit best.
    # Shape of each: (batch_size, length)
    position: torch.Tensor
    # The similarity of the words before the two, and of those after them. 0 past a text's end.
    left: torch.Tensor
    right: torch.Tensor


def align(text: Text, other: Text, match: ScoredMatch) -> Alignment:
    """Common words occur many times, and the first of them would make even a copy look shuffled."""
    real = text.mask.unsqueeze(2) & other.mask.unsqueeze(1)
    framed = pad(match.similarity.masked_fill(~real, 0), (1, 1, 1, 1))
    # Shape of each: (batch_size, length, other_length)
    left, right = framed[:, :-2, :-2], framed[:, 2:, 2:]
    with torch.no_grad():
        # A row for each word, so that each has its own candidates.
        fit = (left + right).flatten(0, 1).unsqueeze(1)
        position = best_match(fit, match.is_best.flatten(0, 1)).position
    position = position.view(*text.mask.shape, 1)
    left, right = (each.gather(2, position).squeeze(2) for each in (left, right))
    return Alignment(position.squeeze(2), left, right)
