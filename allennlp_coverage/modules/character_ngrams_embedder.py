"""A word's vector as the mean of its character n-grams' vectors."""

import torch
from allennlp.modules import TokenEmbedder
from overrides import override
from torch.nn.functional import embedding_bag

from allennlp_coverage.modules.open_vocabulary_embedder import OpenVocabularyEmbedder


@TokenEmbedder.register("character_ngrams")
class CharacterNgramsEmbedder(OpenVocabularyEmbedder):
    """
    Frozen vectors for the `character_ngrams` indexer, with the parameters of `open_vocabulary`.

    N-grams that the table lacks are left out of the mean, and a word with no other gets zeros.
    Without a table, every n-gram's vector is derived from its spelling.
    """

    key_in_configs = "ngrams"

    @override(check_signature=False)
    def forward(self, ngrams: torch.Tensor) -> torch.Tensor:
        distinct, inverse = ngrams.flatten(0, -2).unique(return_inverse=True)
        vectors = self._look_up(distinct, derive=self._get_table() is None)
        weights = vectors.any(dim=-1)[inverse].float()
        weights = weights / weights.sum(dim=-1, keepdim=True).clamp(min=1)
        means = embedding_bag(inverse, vectors, per_sample_weights=weights, mode="sum")
        # Shape: (batch_size, length, embedding_dim)
        return means.view(*ngrams.shape[:-1], -1)
