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
# The head reads three statistics of each feature, for each of two texts.
_POOLED_PER_FEATURE = 6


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

    # Parameters

    piece_places : each piece's start, end and text, of shape (num_rows, num_pieces, 3).
    side : the number of the text whose words these are.
    spans : each word's start and end, of shape (num_rows, num_words, 2).
    """
    # Shape of each: (num_rows, num_pieces, 1)
    piece_starts, piece_ends, piece_sides = piece_places.split(1, dim=2)
    # Shape of each: (num_rows, 1, num_words)
    word_starts, word_ends = spans[:, None, :, 0], spans[:, None, :, 1]
    overlaps = (piece_starts < word_ends) & (piece_ends > word_starts) & (piece_sides == side)
    weights = overlaps.float()
    return weights / weights.sum(dim=2, keepdim=True).clamp(min=1)


def input_embeddings(classifier: Any) -> torch.nn.Embedding:
    """The classifier's table of piece vectors. If it has a decoder too, this is the encoder's."""
    body = classifier.base_model
    encoder = body.encoder if body.config.is_encoder_decoder else body
    with suppress(NotImplementedError):
        table = encoder.get_input_embeddings()
        if isinstance(table, torch.nn.Embedding):
            return table
    raise InputError(f"Coverage needs input embeddings, which {body.config.model_type} lacks.")


class Site(torch.nn.Module):
    """
    A place where coverage enters. Its `forward` runs a classifier with coverage added there.

    The classifier is an argument and no submodule, so its weights are not saved twice.

    Its only weights are a linear layer from `input_dim` to `output_dim`, with or without a `bias`.
    They start at zero. Each subclass is built from a `classifier`, and from the `num_features` of a
    word.
    """

    needs_shares = True

    def __init__(self, input_dim: int, output_dim: int, bias: bool = False) -> None:
        super().__init__()
        # No random numbers are used up, so a seed gives the same dropout with and without coverage.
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
        """
        Refuses a `classifier` that transposes or pads the pieces of its `inputs` to embed them.
        """
        embedded_ids: list[torch.Tensor] = []

        def note_ids(_table: Any, arguments: tuple[torch.Tensor, ...]) -> None:
            embedded_ids.extend(arguments)

        table = input_embeddings(classifier)
        with trial(classifier), table.register_forward_pre_hook(note_ids):
            classify(classifier, inputs)
        if not embedded_ids or not torch.equal(embedded_ids[0], inputs["input_ids"]):
            raise InputError(
                f"The layer 'embeddings' is not for {classifier.config.model_type}. Take 'head'."
            )

    def forward(
        self, classifier: Any, inputs: dict[str, torch.Tensor], texts: Sequence[CoveredText]
    ) -> torch.Tensor:
        # Shape: (num_rows, num_pieces, num_features)
        features_of_pieces = sum(text.shares @ text.features for text in texts)
        addition = self.linear(features_of_pieces)
        is_added = False

        def add_once(_table: Any, _pieces: Any, embeddings: torch.Tensor) -> torch.Tensor:
            """Changes the first call alone. A decoder may call the table again, for its input."""
            nonlocal is_added
            if is_added:
                return embeddings
            is_added = True
            return embeddings + addition

        with input_embeddings(classifier).register_forward_hook(add_once):
            return classify(classifier, inputs)


class AttentionSite(Site):
    """
    Biases the first layer's attention from a word's pieces to those of the word that covers it.

    Each head's bias is a linear map of the word's features (after Xia et al. 2021).
    """

    def __init__(self, classifier: Any, num_features: int) -> None:
        super().__init__(num_features, classifier.config.num_attention_heads, bias=True)
        config = classifier.config
        if not is_known(config):
            raise InputError(f"The layer 'attention' is for {KNOWN}, not for {config.model_type}.")

    def forward(
        self, classifier: Any, inputs: dict[str, torch.Tensor], texts: Sequence[CoveredText]
    ) -> torch.Tensor:
        premise, hypothesis = texts
        bias = sum(
            self._bias(text, other, text.covered_by)
            for text, other in ((premise, hypothesis), (hypothesis, premise))
            if text.covered_by is not None
        )
        return classify(classifier, inputs, cast(torch.Tensor, bias))

    def _bias(
        self, text: CoveredText, other: CoveredText, covered_by: torch.Tensor
    ) -> torch.Tensor:
        num_pieces = other.shares.size(1)
        matches = covered_by[..., None].expand(-1, -1, num_pieces)
        # For each word, the pieces of its match. Shape: (num_rows, num_words, num_pieces)
        targets = other.shares.transpose(1, 2).gather(1, matches)
        # Shape: (num_rows, num_heads, num_words, 1)
        weights = _LOGIT_GAIN * self.linear(text.features).transpose(1, 2)[..., None]
        # Shape: (num_rows, num_heads, num_pieces, num_pieces)
        return text.shares[:, None] @ (weights * targets[:, None])


class HeadSite(Site):
    """Each feature's mean, least and greatest value in each text are mapped onto the logits."""

    needs_shares = False

    def __init__(self, classifier: Any, num_features: int) -> None:
        super().__init__(_POOLED_PER_FEATURE * num_features, classifier.config.num_labels)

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
