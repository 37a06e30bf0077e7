"""Which word a shown link points at, where several cover a word equally well."""

import numpy
import torch

from allennlp_coverage.features.matching import best_match


def shown_links(similarity: torch.Tensor) -> list[int]:
    """
    A column for each row. Of equals, that one wins along which the neighbouring words' matches run
    furthest, and then the one nearest to where the closest settled neighbour's link leads.
    """
    everywhere = similarity.new_ones(1, similarity.size(1), dtype=torch.bool)
    is_best = best_match(similarity[None], everywhere).is_best[0].cpu().numpy()
    runs = _runs(is_best) + _runs(is_best[::-1, ::-1])[::-1, ::-1]
    choices = [(row == row.max()).nonzero()[0] for row in runs]
    settled = numpy.array([row for row, each in enumerate(choices) if len(each) == 1])
    links = []
    for row, each in enumerate(choices):
        near = settled[abs(settled - row).argmin()] if len(settled) else row
        links.append(int(each[abs(each - (choices[near][0] + row - near)).argmin()]))
    return links


def _runs(is_best: numpy.ndarray) -> numpy.ndarray:
    """How many best matches in succession end at each place."""
    runs = is_best.astype(numpy.int32)
    for row in range(1, len(runs)):
        runs[row, 1:] *= 1 + runs[row - 1, :-1]
    return runs
