"""An indexer for pretrained vectors of character n-grams."""

from functools import lru_cache

import torch
from allennlp.data import Token, TokenIndexer, Vocabulary
from allennlp.data.token_indexers.token_indexer import IndexedTokenList
from overrides import override

from allennlp_coverage.data.spelling import PADDING_ID, spelling, spelling_id

_SIZES = (2, 3, 4)
# One long word would widen its whole batch, so only this many characters of a word count.
_MAX_CHARACTERS = 50


@TokenIndexer.register("character_ngrams")
class CharacterNgramsIndexer(TokenIndexer):
    """
    Represents a token by the ids of its 2-, 3- and 4-grams, for the `character_ngrams` embedder.

    They are named as in the file of Hashimoto et al. (2017): "at" has `2gram-#BEGIN#a`,
    `2gram-at`, `2gram-t#END#`, and so on.
    """

    @override
    def count_vocab_items(self, token: Token, counter: dict[str, dict[str, int]]) -> None:
        pass

    @override
    def tokens_to_indices(self, tokens: list[Token], vocabulary: Vocabulary) -> IndexedTokenList:
        return {"ngrams": [_ngram_ids(token.text) for token in tokens]}

    @override
    def get_empty_token_list(self) -> IndexedTokenList:
        return {"ngrams": []}

    @override
    def get_padding_lengths(self, indexed_tokens: IndexedTokenList) -> dict[str, int]:
        ngrams = indexed_tokens["ngrams"]
        return {"ngrams": len(ngrams), "per_token": max(map(len, ngrams), default=0)}

    @override
    def as_padded_tensor_dict(
        self, tokens: IndexedTokenList, padding_lengths: dict[str, int]
    ) -> dict[str, torch.Tensor]:
        rows = tokens["ngrams"] + [()] * (padding_lengths["ngrams"] - len(tokens["ngrams"]))
        padding = (PADDING_ID,) * padding_lengths["per_token"]
        return {"ngrams": torch.tensor([row + padding[len(row) :] for row in rows])}


@lru_cache(maxsize=2**17)
def _ngram_ids(word: str) -> tuple[int, ...]:
    units = ["#BEGIN#", *spelling(word)[:_MAX_CHARACTERS], "#END#"]
    return tuple(
        spelling_id(f"{size}gram-{''.join(units[start : start + size])}")
        for size in _SIZES
        for start in range(len(units) - size + 1)
    )
