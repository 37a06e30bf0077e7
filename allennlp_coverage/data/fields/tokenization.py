"""From a text to its field, refusing what no model should see."""

import re
from typing import NamedTuple, Optional

from allennlp.common.checks import ConfigurationError
from allennlp.data import Token, TokenIndexer, Tokenizer
from allennlp.data.fields import TextField
from allennlp.data.tokenizers import SpacyTokenizer

from allennlp_coverage.common.notices import warn
from allennlp_coverage.data.fields.code_points_indexer import CodePointsIndexer, mark_joined
from allennlp_coverage.data.fields.open_vocabulary_indexer import OpenVocabularyIndexer
from allennlp_coverage.data.fields.words_field import WordsField, indexes_word_by_word
from allennlp_coverage.data.formats.errors import InputError, excerpt
from allennlp_coverage.data.text.word_splitting import UNSPACED, spacy_tokenizer, split_words

# These two are checked first, so that a refusal never waits for the tokenizer. spaCy's time grows
# with the square of a run of punctuation.
MAX_CHARACTERS_PER_TOKEN = 20
MAX_WORD_CHARACTERS = 1000

_UNSPACED_RUN = re.compile(f"[{UNSPACED}]{{4,}}")
_UNSPACED_ADVICE = (
    "For a script without spaces, set the reader's `language`, such as 'zh', or its `tokenizer` to "
    "'character'."
)


class Limit(NamedTuple):
    """The most tokens in a text, and the reader's option that sets them."""

    tokens: int
    option: str = "max_tokens"

    def __str__(self) -> str:
        return f"The reader's `{self.option}` option sets the limit, now {self.tokens:,} tokens."


class TextFields:
    """Makes a `WordsField` where that gives the same batches, and otherwise a `TextField`."""

    def __init__(
        self,
        tokenizer: Optional[Tokenizer],
        indexers: Optional[dict[str, TokenIndexer]],
        split_marks: bool = False,
        language: Optional[str] = None,
    ) -> None:
        if tokenizer is not None and language is not None:
            raise ConfigurationError("Give a reader `language` or `tokenizer`, not both.")
        self._language = (language or "en").lower()
        # Only spaCy's rules for spaced scripts are slow on a long word.
        self._has_rules = isinstance(tokenizer, SpacyTokenizer) or (
            tokenizer is None and (language is None or _has_rules(self._language))
        )
        self.indexers = indexers = indexers or {"tokens": OpenVocabularyIndexer()}
        self._tokenizer, self._split_marks, self._warned = tokenizer, split_marks, False
        self._word_by_word = indexes_word_by_word(indexers)
        self._marks_joined = any(isinstance(each, CodePointsIndexer) for each in indexers.values())

    def of_words(self, words: list[str]) -> TextField:
        return WordsField(words) if self._word_by_word else TextField(list(map(Token, words)))

    def of_text(self, text: str, limit: Limit, what: str) -> TextField:
        """A field of one token or more. `what` names the text and its place."""
        _check_characters(text, limit, what)
        if self._has_rules:
            _check_word_lengths(text, what)
        if self._tokenizer is None:
            words = split_words(text, limit.tokens + 1, self._split_marks, self._language)
            if self._has_rules and not (self._warned or text.isascii()) and _is_unspaced(text):
                self._warned = True
                warn(f"{what} has whole clauses as words, which nothing covers. {_UNSPACED_ADVICE}")
            field = self.of_words(mark_joined(words, text) if self._marks_joined else words)
        else:
            field = TextField(self._tokenizer.tokenize(text))
            if self._marks_joined:
                for token, word in zip(field, mark_joined(words_of(field), text), strict=True):
                    token.text = word
        if not len(field):
            raise InputError(f"{what} is empty.")
        if len(field) > limit.tokens:
            raise InputError(f"{what} has too many tokens. {limit}")
        return field


def _has_rules(language: str) -> bool:
    try:
        return hasattr(spacy_tokenizer(language), "rules")
    except (ImportError, AttributeError) as error:
        raise ConfigurationError(
            f"language {language!r} cannot be used. It takes a code such as 'de' or 'zh', and "
            f"spaCy says: {str(error).strip()}"
        ) from None


def _check_characters(text: str, limit: Limit, what: str) -> None:
    if not text or text.isspace():
        raise InputError(f"{what} is empty.")
    if len(text) > MAX_CHARACTERS_PER_TOKEN * limit.tokens:
        raise InputError(
            f"{what} has {len(text):,} characters, and at most {MAX_CHARACTERS_PER_TOKEN} are "
            f"allowed for each token. {limit}"
        )
    if not text.isascii() and (half := re.search("[\ud800-\udfff]", text)):
        raise InputError(f"{what} holds {half[0]!r}, which is only half of a character.")


def _check_word_lengths(text: str, what: str) -> None:
    if len(text) > (most := MAX_WORD_CHARACTERS) and max(map(len, text.split())) > most:
        raise InputError(f"{what} has over {most:,} characters without a space. {_UNSPACED_ADVICE}")


def _is_unspaced(text: str) -> bool:
    return 2 * sum(map(len, _UNSPACED_RUN.findall(text))) > len(text)


def words_of(field: TextField) -> list[str]:
    return field.words if isinstance(field, WordsField) else [token.text or "" for token in field]


def token_offsets(words: list[str], text: str, what: str) -> list[tuple[int, int]]:
    """Where each of a text's tokens starts and ends. Not every tokenizer records that."""
    offsets, end = [], 0
    for word in words:
        start = text.find(word, end)
        if start < 0:
            raise InputError(
                f"{what} does not hold its token {excerpt(word)}. Each must be a slice of the "
                "text, so choose a tokenizer that neither changes nor adds tokens."
            )
        end = start + len(word)
        offsets.append((start, end))
    return offsets
