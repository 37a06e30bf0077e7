"""Where coverage enters a pretrained cross-encoder. Each site starts at zero, as if absent."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Optional, cast

import torch
from allennlp.nn.util import masked_max, masked_mean

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.modules.fast_transformer import KNOWN, classify, is_known
from allennlp_coverage.modules.transformer_parts import trial

# Logits must move ten times as far as embeddings, at the same learning rate.
_LOGIT_GAIN = 10.0


class CoveredText(NamedTuple):
    """One text of the pairs in a pass."""

    # Shape: (num_rows, num_words, num_features)
    features: torch.Tensor
    # Shape of each: (num_rows, num_words)
    mask: torch.Tensor
    covered_by: Optional[torch.Tensor]
    # The result of `word_shares`, for a site that `needs_shares`.
    shares: Any


def word_shares(piece_places: torch.Tensor, side: int, spans: torch.Tensor) -> torch.Tensor:
    """
    The share that each word of one text has in each piece. A marker has no word, and a piece that
    spans two words has half of each. Shape: (num_rows, num_pieces, num_words)
    """
    starts, ends, sides = piece_places.split(1, dim=2)
    inside = (starts < spans[:, None, :, 1]) & (ends > spans[:, None, :, 0]) & (sides == side)
    return inside.float() / inside.float().sum(dim=2, keepdim=True).clamp(min=1)


def input_embeddings(classifier: Any) -> torch.nn.Embedding:
    """Of an encoder and a decoder, the encoder's."""
    body = classifier.base_model
    with suppress(NotImplementedError):
        table = (body.encoder if body.config.is_encoder_decoder else body).get_input_embeddings()
        if isinstance(table, torch.nn.Embedding):
            return table
    raise InputError(f"Coverage needs input embeddings, which {body.config.model_type} lacks.")


class Site(torch.nn.Module):
    """It is made for a classifier, and runs it. The classifier is no part of it."""

    needs_shares = True

    def __init__(self, input_dim: int, output_dim: int, bias: bool = False) -> None:
        super().__init__()
        # With and without coverage, a seed then gives the same dropout.
        with torch.random.fork_rng([]):
            self.linear = torch.nn.Linear(input_dim, output_dim, bias)
        for parameter in self.parameters():
            torch.nn.init.zeros_(parameter)

    def check(self, classifier: Any, inputs: dict[str, torch.Tensor]) -> None:
        """Refuses a classifier that it cannot change. `inputs` are those of one row."""


class EmbeddingsSite(Site):
    """A linear map of a word's features is added to the input embedding of each of its pieces."""

    def __init__(self, classifier: Any, num_features: int) -> None:
        super().__init__(num_features, input_embeddings(classifier).embedding_dim)

    def check(self, classifier: Any, inputs: dict[str, torch.Tensor]) -> None:
        """Some families turn the pieces round, or pad them, before they embed them."""
        seen: list[torch.Tensor] = []
        table = input_embeddings(classifier)
        with trial(classifier), table.register_forward_pre_hook(lambda _, ids: seen.extend(ids)):
            classify(classifier, inputs)
        if not seen or not torch.equal(seen[0], inputs["input_ids"]):
            raise InputError(
                f"The layer 'embeddings' is not for {classifier.config.model_type}. Take 'head'."
            )

    def forward(
        self, classifier: Any, inputs: dict[str, torch.Tensor], texts: Sequence[CoveredText]
    ) -> torch.Tensor:
        added = [self.linear(sum(text.shares @ text.features for text in texts))]

        def add_once(_table: Any, _pieces: Any, embeddings: torch.Tensor) -> torch.Tensor:
            """A decoder may call the same table again, for shifted pieces."""
            return embeddings + added.pop() if added else embeddings

        with input_embeddings(classifier).register_forward_hook(add_once):
            return classify(classifier, inputs)


class AttentionSite(Site):
    """
    In the first layer, a word's pieces attend more or less to those of the word that covers it, by
    a linear map of its features for each head (after Xia et al. 2021).
    """

    def __init__(self, classifier: Any, num_features: int) -> None:
        super().__init__(num_features, classifier.config.num_attention_heads, bias=True)
        config = classifier.config
        if not is_known(config):
            raise InputError(f"The layer 'attention' is for {KNOWN}, not for {config.model_type}.")

    def forward(
        self, classifier: Any, inputs: dict[str, torch.Tensor], texts: Sequence[CoveredText]
    ) -> torch.Tensor:
        bias = sum(
            self._bias(text, other.shares, text.covered_by)
            for text, other in (texts, texts[::-1])
            if text.covered_by is not None
        )
        return classify(classifier, inputs, cast(torch.Tensor, bias))

    def _bias(self, text: CoveredText, other: torch.Tensor, matches: torch.Tensor) -> torch.Tensor:
        # Shape: (num_rows, num_words, num_pieces)
        targets = other.transpose(1, 2).gather(1, matches[..., None].expand(-1, -1, other.size(1)))
        # Shape: (num_rows, num_heads, num_words, 1)
        weights = _LOGIT_GAIN * self.linear(text.features).transpose(1, 2)[..., None]
        # Shape: (num_rows, num_heads, num_pieces, num_pieces)
        return text.shares[:, None] @ (weights * targets[:, None])


class HeadSite(Site):
    """Each feature's mean, least and greatest value in each text are mapped onto the logits."""

    needs_shares = False

    def __init__(self, classifier: Any, num_features: int) -> None:
        super().__init__(6 * num_features, classifier.config.num_labels)

    def forward(
        self, classifier: Any, inputs: dict[str, torch.Tensor], texts: Sequence[CoveredText]
    ) -> torch.Tensor:
        pooled = []
        for text in texts:
            values, mask = text.features, cast(torch.BoolTensor, text.mask[..., None])
            least = -masked_max(-values, mask, dim=1)
            pooled += [masked_mean(values, mask, dim=1), least, masked_max(values, mask, dim=1)]
        return classify(classifier, inputs) + _LOGIT_GAIN * self.linear(torch.cat(pooled, dim=1))


SITES = {"embeddings": EmbeddingsSite, "attention": AttentionSite, "head": HeadSite}
