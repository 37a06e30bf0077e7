"""A text field that keeps no object and no index for each token."""

import sys
from collections.abc import Iterator, Mapping
from copy import deepcopy
from itertools import chain
from typing import Optional, cast

import numpy
import torch
from allennlp.data import TextFieldTensors, Token, TokenIndexer, Vocabulary
from allennlp.data.fields import TextField
from allennlp.data.token_indexers import (
    ELMoTokenCharactersIndexer,
    SingleIdTokenIndexer,
    TokenCharactersIndexer,
)
from overrides import override

from allennlp_coverage.data.indexers import (
    CharacterNgramsIndexer,
    CodePointsIndexer,
    OpenVocabularyIndexer,
)
from allennlp_coverage.text.spelling import spelling_id

# Exact types, since a subclass may do anything.
_WITHOUT_VOCABULARY = {
    OpenVocabularyIndexer,
    CodePointsIndexer,
    CharacterNgramsIndexer,
    ELMoTokenCharactersIndexer,
}
_WORD_BY_WORD = _WITHOUT_VOCABULARY | {SingleIdTokenIndexer, TokenCharactersIndexer}


class WordsField(TextField):
    """
    A `TextField` that keeps only a list of strings, which rows share, and so needs 8 bytes a token.

    Nothing is indexed until a batch is made, and `batch_words` indexes no word twice. Once its
    `tokens` are asked for, it keeps them, and they may be changed like those of any `TextField`.
    Its indexers must pass `indexes_word_by_word`.
    """

    __slots__ = ["_tokens", "_vocabulary", "_words"]

    def __init__(
        self, words: list[str], token_indexers: Optional[dict[str, TokenIndexer]] = None
    ) -> None:
        self._words = words
        self._tokens: Optional[list[Token]] = None
        self._token_indexers = token_indexers
        self._indexed_tokens = None
        self._vocabulary: Optional[Vocabulary] = None

    @property
    def words(self) -> list[str]:
        if self._tokens is None:
            return self._words
        return [token.text or "" for token in self._tokens]

    @property
    def tokens(self) -> list[Token]:
        if self._tokens is None:
            self._tokens = list(map(Token, self._words))
        return self._tokens

    @tokens.setter
    def tokens(self, tokens: list[Token]) -> None:
        self._tokens = tokens

    @override
    def count_vocab_items(self, counter: dict[str, dict[str, int]]) -> None:
        for indexer in self.token_indexers.values():
            if type(indexer) not in _WITHOUT_VOCABULARY and not _gives_bytes(indexer):
                for token in self:
                    indexer.count_vocab_items(token, counter)

    @override
    def index(self, vocab: Vocabulary) -> None:
        self._vocabulary, self._indexed_tokens = vocab, None

    @override
    def get_padding_lengths(self) -> dict[str, int]:
        self._index_as_stock()
        return super().get_padding_lengths()

    @override
    def as_tensor(self, padding_lengths: dict[str, int]) -> TextFieldTensors:
        self._index_as_stock()
        return super().as_tensor(padding_lengths)

    def _index_as_stock(self) -> None:
        """Indexes the words as a `TextField` does, for callers that do not use `batch_words`."""
        if self._indexed_tokens is None and self._vocabulary is not None:
            stock = TextField(list(self), self.token_indexers)
            stock.index(self._vocabulary)
            self._indexed_tokens = stock._indexed_tokens

    def batch_words(self, rows: list[list[str]]) -> TextFieldTensors:
        """The tensors of these texts, by this field's indexers and vocabulary."""
        words = list(chain.from_iterable(rows))
        lengths = list(map(len, rows))
        # Shape: (batch_size, length)
        mask = numpy.arange(max(lengths)) < numpy.array(lengths)[:, None]
        tensors = {}
        for name, indexer in self.token_indexers.items():
            indexed = self._index(words, indexer)
            tensors[name] = {key: _pad(entries, mask) for key, entries in indexed.items()}
        return tensors

    def _index(self, words: list[str], indexer: TokenIndexer) -> dict[str, numpy.ndarray]:
        """Each of the indexer's outputs, with a row for each word."""
        if type(indexer) is OpenVocabularyIndexer:
            return {"spellings": numpy.fromiter(map(spelling_id, words), numpy.int64, len(words))}
        # A `Joined` word equals the plain one, but has other ids.
        typed_words = list(zip(words, map(type, words), strict=True))
        row_of = {typed_word: row for row, typed_word in enumerate(dict.fromkeys(typed_words))}
        distinct_tokens = [Token(word) for word, _ in row_of]
        indexed = indexer.tokens_to_indices(distinct_tokens, cast(Vocabulary, self._vocabulary))
        tables = indexer.as_padded_tensor_dict(indexed, indexer.get_padding_lengths(indexed))
        rows = list(map(row_of.__getitem__, typed_words))
        return {key: table.numpy()[rows] for key, table in tables.items()}

    @override
    def sequence_length(self) -> int:
        return len(self.words)

    def __len__(self) -> int:
        return len(self._words if self._tokens is None else self._tokens)

    def __iter__(self) -> Iterator[Token]:
        return iter(self._tokens) if self._tokens is not None else map(Token, self._words)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TextField) and list(self) == list(other)

    @override
    def duplicate(self) -> "WordsField":
        return _restore(
            list(self.words), self._token_indexers, self._vocabulary, deepcopy(self._tokens)
        )

    def __reduce__(self) -> tuple[object, ...]:
        return _restore, (self.words, self._token_indexers, self._vocabulary, self._tokens)


def indexes_word_by_word(indexers: Mapping[str, TokenIndexer]) -> bool:
    """Whether each of them gives a word the same entries in any text, and pads with zeros."""
    return all(map(_is_word_by_word, indexers.values()))


def _is_word_by_word(indexer: TokenIndexer) -> bool:
    adds_tokens = any(
        getattr(indexer, option, None)
        for option in ("_start_tokens", "_end_tokens", "_token_min_padding_length")
    )
    reads_the_text = getattr(indexer, "_feature_name", "text") == "text"
    return type(indexer) in _WORD_BY_WORD and reads_the_text and not adds_tokens


def _gives_bytes(indexer: TokenIndexer) -> bool:
    """Whether it is an indexer of characters whose ids are bytes, which need no vocabulary."""
    if not isinstance(indexer, TokenCharactersIndexer):
        return False
    # The result includes any markers, which must be given as numbers too.
    characters = indexer._character_tokenizer.tokenize("a")
    return all(character.text_id is not None for character in characters)


def _pad(entries: numpy.ndarray, mask: numpy.ndarray) -> torch.Tensor:
    padded = numpy.zeros(mask.shape + entries.shape[1:], entries.dtype)
    padded[mask] = entries
    return torch.from_numpy(padded)


def _restore(
    words: list[str],
    indexers: Optional[dict[str, TokenIndexer]],
    vocab: Optional[Vocabulary],
    tokens: Optional[list[Token]],
) -> WordsField:
    # Rows that come from a worker process would each have strings of their own.
    words[:] = [sys.intern(word) if type(word) is str else word for word in words]
    field = WordsField(words, indexers)
    field._vocabulary, field._tokens = vocab, tokens
    return field
