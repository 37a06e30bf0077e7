"""A text field that keeps no object and no index for each token."""

import sys
from collections.abc import Mapping
from itertools import chain
from typing import Any, Optional

import torch
from allennlp.data import TextFieldTensors, Token, TokenIndexer, Vocabulary
from allennlp.data.fields import TextField
from allennlp.data.token_indexers import (
    ELMoTokenCharactersIndexer,
    SingleIdTokenIndexer,
    TokenCharactersIndexer,
)
from overrides import override

from allennlp_coverage.data.character_ngrams_indexer import CharacterNgramsIndexer
from allennlp_coverage.data.open_vocabulary_indexer import OpenVocabularyIndexer

# Exact types, since a subclass may do anything.
_WITHOUT_VOCABULARY = {OpenVocabularyIndexer, CharacterNgramsIndexer, ELMoTokenCharactersIndexer}
_WORD_BY_WORD = _WITHOUT_VOCABULARY | {SingleIdTokenIndexer, TokenCharactersIndexer}


class WordsField(TextField):
    """
    Gives the batches of a `TextField` from a list of strings, which rows share: 8 bytes a token.

    Nothing is indexed until a batch is made, and then each of its distinct words is indexed once.
    So `as_tensor` passes on the words, and only `batch_tensors` returns tensors. Every indexer
    must pass `indexes_word_by_word`.
    """

    __slots__ = ["_vocabulary", "words"]

    def __init__(
        self, words: list[str], token_indexers: Optional[dict[str, TokenIndexer]] = None
    ) -> None:
        self.words = words
        self._token_indexers = token_indexers
        self._indexed_tokens = None
        self._vocabulary: Optional[Vocabulary] = None

    @property
    def tokens(self) -> list[Token]:  # type: ignore[override]
        return list(map(Token, self.words))

    @override
    def count_vocab_items(self, counter: dict[str, dict[str, int]]) -> None:
        for indexer in filter(_has_vocabulary, self.token_indexers.values()):
            for token in self.tokens:
                indexer.count_vocab_items(token, counter)

    @override
    def index(self, vocab: Vocabulary) -> None:
        self._vocabulary = vocab

    @override
    def get_padding_lengths(self) -> dict[str, int]:
        return {"words": len(self.words)}

    @override(check_signature=False)
    def as_tensor(self, padding_lengths: dict[str, int]) -> Any:
        return self.words + [None] * (padding_lengths["words"] - len(self.words))

    @override(check_signature=False)
    def batch_tensors(self, tensor_list: list[Any]) -> TextFieldTensors:
        # Padding is None, and has row 0 of each table.
        distinct = dict.fromkeys(chain([None], *tensor_list))
        rows = {word: row for row, word in enumerate(distinct)}
        # Shape: (batch_size, length)
        places = torch.tensor([list(map(rows.__getitem__, words)) for words in tensor_list])

        field = TextField([Token(word) for word in rows if word is not None], self.token_indexers)
        field.index(self._vocabulary)  # type: ignore[arg-type]
        return {
            name: {key: _below_zeros(table)[places] for key, table in tables.items()}
            for name, tables in field.as_tensor(field.get_padding_lengths()).items()
        }

    @override
    def sequence_length(self) -> int:
        return len(self.words)

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, idx: int) -> Token:
        return Token(self.words[idx]) if isinstance(idx, int) else self.tokens[idx]

    @override
    def empty_field(self) -> "WordsField":
        return _restore([], self._token_indexers, self._vocabulary)

    @override
    def duplicate(self) -> "WordsField":
        return _restore(list(self.words), self._token_indexers, self._vocabulary)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.words, self._token_indexers, self._vocabulary)


def indexes_word_by_word(indexers: Mapping[str, TokenIndexer]) -> bool:
    """Whether each of them gives a word the same entries in any text, and pads with zeros."""
    return all(
        type(indexer) in _WORD_BY_WORD
        and not any(
            getattr(indexer, option, None)
            for option in ("_start_tokens", "_end_tokens", "_token_min_padding_length")
        )
        and getattr(indexer, "_feature_name", "text") == "text"
        for indexer in indexers.values()
    )


def _has_vocabulary(indexer: TokenIndexer) -> bool:
    if isinstance(indexer, TokenCharactersIndexer):
        # Bytes are their own ids, and so are markers given as numbers.
        return any(each.text_id is None for each in indexer._character_tokenizer.tokenize("a"))
    return type(indexer) not in _WITHOUT_VOCABULARY


def _below_zeros(table: torch.Tensor) -> torch.Tensor:
    return torch.cat([table.new_zeros(1, *table.shape[1:]), table])


def _restore(
    words: list[str], indexers: Optional[dict[str, TokenIndexer]], vocab: Optional[Vocabulary]
) -> WordsField:
    # Rows that come from a worker process would each have strings of their own.
    words[:] = map(sys.intern, words)
    field = WordsField(words, indexers)
    field._vocabulary = vocab
    return field
