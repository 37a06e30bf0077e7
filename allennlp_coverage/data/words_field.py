"""A text field that keeps no object and no index for each token."""

import sys
from collections.abc import Mapping
from itertools import chain
from typing import Any, Optional, cast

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

from allennlp_coverage.data.character_ngrams_indexer import CharacterNgramsIndexer
from allennlp_coverage.data.code_points_indexer import CodePointsIndexer
from allennlp_coverage.data.open_vocabulary_indexer import OpenVocabularyIndexer
from allennlp_coverage.data.spelling import spelling_id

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
    Gives the batches of a `TextField` from a list of strings, which rows share: 8 bytes a token.

    Nothing is indexed until a batch is made, and then no word is indexed twice.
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
        for indexer in self.token_indexers.values():
            if type(indexer) not in _WITHOUT_VOCABULARY and not _gives_bytes(indexer):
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
        return self.words, padding_lengths["words"]

    @override(check_signature=False)
    def batch_tensors(self, tensor_list: list[Any]) -> TextFieldTensors:
        return self.batch_words([words for words, _ in tensor_list], tensor_list[0][1])

    def batch_words(self, rows: list[list[str]], min_length: int = 0) -> TextFieldTensors:
        """The tensors of these texts, by this field's indexers and vocabulary."""
        words = list(chain.from_iterable(rows))
        lengths = list(map(len, rows))
        # Shape: (batch_size, length)
        mask = numpy.arange(max(min_length, *lengths)) < numpy.array(lengths)[:, None]
        return {
            name: {key: _pad(entries, mask) for key, entries in self._index(words, each).items()}
            for name, each in self.token_indexers.items()
        }

    def _index(self, words: list[str], indexer: TokenIndexer) -> dict[str, numpy.ndarray]:
        """Each of the indexer's outputs, with a row for each word."""
        if type(indexer) is OpenVocabularyIndexer:
            return {"spellings": numpy.fromiter(map(spelling_id, words), numpy.int64, len(words))}
        # A `Joined` word equals the plain one, but has other ids.
        keys = list(zip(words, map(type, words), strict=True))
        rows = {key: row for row, key in enumerate(dict.fromkeys(keys))}
        vocabulary = cast(Vocabulary, self._vocabulary)
        indexed = indexer.tokens_to_indices([Token(word) for word, _ in rows], vocabulary)
        tables = indexer.as_padded_tensor_dict(indexed, indexer.get_padding_lengths(indexed))
        places = list(map(rows.__getitem__, keys))
        return {key: table.numpy()[places] for key, table in tables.items()}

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


def _gives_bytes(indexer: TokenIndexer) -> bool:
    """Bytes are their own ids, and so are markers given as numbers."""
    return isinstance(indexer, TokenCharactersIndexer) and all(
        each.text_id is not None for each in indexer._character_tokenizer.tokenize("a")
    )


def _pad(entries: numpy.ndarray, mask: numpy.ndarray) -> torch.Tensor:
    padded = numpy.zeros(mask.shape + entries.shape[1:], entries.dtype)
    padded[mask] = entries
    return torch.from_numpy(padded)


def _restore(
    words: list[str], indexers: Optional[dict[str, TokenIndexer]], vocab: Optional[Vocabulary]
) -> WordsField:
    # Rows that come from a worker process would each have strings of their own.
    words[:] = [sys.intern(word) if type(word) is str else word for word in words]
    field = WordsField(words, indexers)
    field._vocabulary = vocab
    return field
