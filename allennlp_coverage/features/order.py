"""Matches that heed word order."""

from typing import NamedTuple

import torch
from torch.nn.functional import pad

from allennlp_coverage.features.matching import ScoredMatch, best_match
from allennlp_coverage.features.texts import Text


class Alignment(NamedTuple):
    """Each word's match, and how well their neighbours fit. Shape of each: (batch_size, length)"""

    position: torch.Tensor
    # The similarity of the word before this one to the word before its match. 0 at a text's start.
    left: torch.Tensor
    # The same for the words after them. 0 at a text's end.
    right: torch.Tensor


def align(text: Text, other: Text, match: ScoredMatch) -> Alignment:
    """
    Chooses, among each word's equally good matches, the first whose neighbours fit best.

    A common word occurs many times. If its first occurrence always won, even an exact copy of the
    other text would look shuffled.
    """
    both_real = text.mask.unsqueeze(2) & other.mask.unsqueeze(1)
    framed = pad(match.similarity.masked_fill(~both_real, 0), (1, 1, 1, 1))
    # At [i, j], `left` has the similarity at [i - 1, j - 1], and `right` that at [i + 1, j + 1].
    # Shape of each: (batch_size, length, other_length)
    left, right = framed[:, :-2, :-2], framed[:, 2:, 2:]
    with torch.no_grad():
        # Each word has candidates of its own, so it is a row of its own in this batch.
        # Shape: (batch_size * length, 1, other_length)
        fit = (left + right).flatten(0, 1).unsqueeze(1)
        candidates = match.is_best.flatten(0, 1)
        position = best_match(fit, candidates).position
    position = position.view(*text.mask.shape, 1)
    return Alignment(
        position=position.squeeze(2),
        left=left.gather(2, position).squeeze(2),
        right=right.gather(2, position).squeeze(2),
    )
