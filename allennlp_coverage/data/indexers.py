"""The indexers that need no vocabulary."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any, ClassVar

import torch
from allennlp.data import Token, TokenIndexer, Vocabulary
from allennlp.data.token_indexers.token_indexer import IndexedTokenList
from overrides import override

from allennlp_coverage.text.spelling import spelling, spelling_id


class WordIndexer(TokenIndexer):
    """An indexer whose ids for a word follow from that word alone, by `ids_of`."""

    # The name of the embedder's argument that gets the ids.
    key: ClassVar[str]
    ids_of: Callable[[str], Any]

    @override
    def count_vocab_items(self, token: Token, counter: dict[str, dict[str, int]]) -> None:
        pass

    @override
    def tokens_to_indices(self, tokens: list[Token], vocabulary: Vocabulary) -> IndexedTokenList:
        return {self.key: [self.ids_of(token.ensure_text()) for token in tokens]}

    @override
    def get_empty_token_list(self) -> IndexedTokenList:
        return {self.key: []}


@TokenIndexer.register("open_vocabulary")
class OpenVocabularyIndexer(WordIndexer):
    """Represents a token by a hash of its spelling, for the `open_vocabulary` embedder."""

    key = "spellings"
    ids_of = staticmethod(spelling_id)


class RaggedIndexer(WordIndexer):
    """
    An indexer that gives each word a tuple of ids.

    A text's tensor has the shape (length, most_ids_of_a_word), and is padded with zeros.
    """

    @override
    def get_padding_lengths(self, indexed_tokens: IndexedTokenList) -> dict[str, int]:
        rows = indexed_tokens[self.key]
        return {self.key: len(rows), "per_token": max(map(len, rows), default=0)}

    @override
    def as_padded_tensor_dict(
        self, tokens: IndexedTokenList, padding_lengths: dict[str, int]
    ) -> dict[str, torch.Tensor]:
        words = tokens[self.key]
        length, width = padding_lengths[self.key], padding_lengths["per_token"]
        rows = words + [()] * (length - len(words))
        return {self.key: torch.tensor([row + (0,) * (width - len(row)) for row in rows])}


_NGRAM_SIZES = (2, 3, 4)
# One long word would widen its whole batch, so only this many characters of a word count.
_MAX_CHARACTERS = 50


@lru_cache(maxsize=2**17)
def _ngram_ids(word: str) -> tuple[int, ...]:
    units = ["#BEGIN#", *spelling(word)[:_MAX_CHARACTERS], "#END#"]
    return tuple(
        spelling_id(f"{size}gram-{''.join(units[start : start + size])}")
        for size in _NGRAM_SIZES
        for start in range(len(units) - size + 1)
    )


@TokenIndexer.register("character_ngrams")
class CharacterNgramsIndexer(RaggedIndexer):
    """
    Represents a token by the ids of its 2-, 3- and 4-grams, for the `character_ngrams` embedder.

    They are named as in the file of Hashimoto et al. (2017): "at" has `2gram-#BEGIN#a`,
    `2gram-at`, `2gram-t#END#`, and so on.
    """

    key = "ngrams"
    ids_of = staticmethod(_ngram_ids)


# Stands before the characters of a `Joined` word. It is past the last character's id.
_JOINED = 0x110001


class Joined(str):
    """A word with no space before it, such as "n't". It equals the plain string."""

    __slots__ = ()


@TokenIndexer.register("transformer_words")
class CodePointsIndexer(RaggedIndexer):
    """
    Passes a word on as its characters' code points, plus 1, and says whether it is `Joined`.

    The embedder splits the text into pieces, so one key of a config names the pretrained model.
    """

    key = "code_points"

    @staticmethod
    def ids_of(word: str) -> tuple[int, ...]:
        """
        Each code point of a `word` plus 1, since 0 is padding. A `Joined` word starts with a mark.
        """
        ids = tuple(ord(character) + 1 for character in word)
        return (_JOINED, *ids) if isinstance(word, Joined) else ids


def word_of(ids: Sequence[int]) -> str:
    """The word for which `CodePointsIndexer` gave these ids, which may be padded."""
    word = "".join(chr(number - 1) for number in ids if 0 < number < _JOINED)
    return Joined(word) if ids[0] == _JOINED else word


def mark_joined(words: Iterable[str], text: str) -> list[str]:
    """The text's words, of which those that touch the one before are `Joined`."""
    marked, end = [], 0
    for word in words:
        touches_previous = end > 0 and text.startswith(word, end)
        marked.append(Joined(word) if touches_previous else word)
        start = text.find(word, end)
        if start >= 0:
            end = start + len(word)
    return marked
