"""Greedy decoding of a batch."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import torch

from allennlp_coverage.data.readers.mqan_wording import END, START
from allennlp_coverage.modules.mqan.decoder import Decoder, DecoderState


class Decoded(NamedTuple):
    # Without markers.
    words: list[str]
    # Of all the words and the end marker, if that was reached.
    probability: float


@torch.no_grad()
def decode_greedily(
    decoder: Decoder,
    state: DecoderState,
    embed: Callable[[list[list[str]]], torch.Tensor],
    words_by_id: Sequence[Mapping[int, str]],
    max_steps: int,
) -> list[Decoded]:
    """Feeds back each row's likeliest word, until every row has ended or for `max_steps`."""
    answers = [[START] for _ in words_by_id]
    probabilities: list[list[float]] = [[] for _ in words_by_id]
    for _ in range(max_steps):
        distributions, state = decoder(embed([answer[-1:] for answer in answers]), state)
        best, ids = (each.tolist() for each in distributions.squeeze(1).max(dim=-1))
        for row, answer in enumerate(answers):
            if answer[-1] != END:
                answer.append(words_by_id[row][ids[row]])
                probabilities[row].append(best[row])
        if all(answer[-1] == END for answer in answers):
            break
    return [
        Decoded([word for word in answer if word not in (START, END)], math.prod(each))
        for answer, each in zip(answers, probabilities, strict=True)
    ]
