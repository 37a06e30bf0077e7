"""A text that MQAN reads and may copy from."""

from collections.abc import Sequence
from typing import NamedTuple, Optional

import torch
from allennlp.nn.util import masked_softmax


class Source(NamedTuple):
    """A padded batch of contexts, or of questions."""

    # Shape: (batch_size, length, width)
    vectors: torch.Tensor
    # The next three have the shape (batch_size, length). This one is false on padding.
    mask: torch.Tensor
    # Equal where a row's words are spelled alike. They index the decoder's distribution.
    word_ids: torch.Tensor
    # True on the user's words: false on padding, markers and a task's template.
    is_content: torch.Tensor
    # Those words as written, for a feature of the user's own.
    words: Optional[Sequence[Sequence[str]]] = None

    def with_vectors(self, vectors: torch.Tensor) -> "Source":
        return self._replace(vectors=vectors)


def attend(queries: torch.Tensor, keys: torch.Tensor, key_mask: torch.Tensor) -> torch.Tensor:
    """For each query, the softmax of its dot products with the real keys."""
    # Shape: (batch_size, num_queries, num_keys)
    scores = queries @ keys.transpose(1, 2)
    return masked_softmax(scores, key_mask, memory_efficient=True)  # type: ignore[arg-type]
