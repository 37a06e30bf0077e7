"""What the indexers share that give a word several ids and need no vocabulary."""

from typing import ClassVar

import torch
from allennlp.data import Token, TokenIndexer, Vocabulary
from allennlp.data.token_indexers.token_indexer import IndexedTokenList
from overrides import override


class RaggedIndexer(TokenIndexer):
    """Its tensor has the shape (length, most_ids_of_a_word), and is padded with zeros."""

    # The embedder's argument.
    key: ClassVar[str]

    def ids_of(self, word: str) -> tuple[int, ...]:
        raise NotImplementedError

    @override
    def count_vocab_items(self, token: Token, counter: dict[str, dict[str, int]]) -> None:
        pass

    @override
    def tokens_to_indices(self, tokens: list[Token], vocabulary: Vocabulary) -> IndexedTokenList:
        return {self.key: [self.ids_of(token.ensure_text()) for token in tokens]}

    @override
    def get_empty_token_list(self) -> IndexedTokenList:
        return {self.key: []}

    @override
    def get_padding_lengths(self, indexed_tokens: IndexedTokenList) -> dict[str, int]:
        rows = indexed_tokens[self.key]
        return {self.key: len(rows), "per_token": max(map(len, rows), default=0)}

    @override
    def as_padded_tensor_dict(
        self, tokens: IndexedTokenList, padding_lengths: dict[str, int]
    ) -> dict[str, torch.Tensor]:
        rows = tokens[self.key] + [()] * (padding_lengths[self.key] - len(tokens[self.key]))
        padding = (0,) * padding_lengths["per_token"]
        return {self.key: torch.tensor([row + padding[len(row) :] for row in rows])}
