"""From a text to its field, refusing what no model should see."""

from typing import NamedTuple, Optional

from allennlp.data import Token, TokenIndexer, Tokenizer
from allennlp.data.fields import TextField

from allennlp_coverage.data.code_points_indexer import CodePointsIndexer, mark_joined
from allennlp_coverage.data.errors import InputError, excerpt
from allennlp_coverage.data.word_splitting import split_words
from allennlp_coverage.data.words_field import WordsField, indexes_word_by_word

# These two are checked first, so that a refusal never waits for the tokenizer. spaCy's time grows
# with the square of a run of punctuation.
MAX_CHARACTERS_PER_TOKEN = 20
MAX_WORD_CHARACTERS = 1000


class Limit(NamedTuple):
    """The most tokens in a text, and the reader's option that sets them."""

    tokens: int
    option: str = "max_tokens"

    def __str__(self) -> str:
        return f"The reader's `{self.option}` option sets the limit, now {self.tokens:,} tokens."


class TextFields:
    """Makes a `WordsField` where that gives the same batches, and otherwise a `TextField`."""

    def __init__(self, tokenizer: Optional[Tokenizer], indexers: dict[str, TokenIndexer]) -> None:
        self._tokenizer = tokenizer
        self._word_by_word = indexes_word_by_word(indexers)
        self._marks_joined = any(isinstance(each, CodePointsIndexer) for each in indexers.values())

    def of_words(self, words: list[str]) -> TextField:
        return WordsField(words) if self._word_by_word else TextField(list(map(Token, words)))

    def of_text(self, text: str, limit: Limit, what: str) -> TextField:
        """A field of one token or more. `what` names the text and its place."""
        _check_characters(text, limit, what)
        if self._tokenizer is None:
            words = split_words(text, at_most=limit.tokens + 1)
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


def _check_characters(text: str, limit: Limit, what: str) -> None:
    if not text or text.isspace():
        raise InputError(f"{what} is empty.")
    if len(text) > MAX_CHARACTERS_PER_TOKEN * limit.tokens:
        raise InputError(
            f"{what} has {len(text):,} characters, and at most {MAX_CHARACTERS_PER_TOKEN} are "
            f"allowed for each token. {limit}"
        )
    if len(text) > MAX_WORD_CHARACTERS and max(map(len, text.split())) > MAX_WORD_CHARACTERS:
        raise InputError(f"{what} has over {MAX_WORD_CHARACTERS:,} characters without a space.")
    if text.isascii():
        return
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"{what} holds {text[error.start]!r}, which is only half of a character."
        ) from None


def words_of(field: TextField) -> list[str]:
    return field.words if isinstance(field, WordsField) else [token.text or "" for token in field]


def token_offsets(words: list[str], text: str, what: str) -> list[tuple[int, int]]:
    """Where each of a text's tokens starts and ends. Not every tokenizer records that."""
    offsets, end = [], 0
    for word in words:
        start = text.find(word, end)
        if start < 0:
            raise InputError(
                f"{what} does not hold its token {excerpt(word)}. Answers are slices of the "
                "passage, so choose a tokenizer that neither changes nor adds tokens."
            )
        end = start + len(word)
        offsets.append((start, end))
    return offsets
