"""From a text to its words, refusing what no model should see."""

import re
from typing import NamedTuple, Union

from allennlp_coverage.data.formats.errors import InputError, excerpt
from allennlp_coverage.data.text.saved_rules import SavedRules
from allennlp_coverage.data.text.word_splitting import UNSPACED, split_words

# These two are checked first, so that a refusal never waits for the tokenizer. spaCy's time grows
# with the square of a run of punctuation.
MAX_CHARACTERS_PER_TOKEN = 20
MAX_WORD_CHARACTERS = 1000

# Too long for a word. The scripts before Chinese and Japanese have letters, so longer words.
_UNSPACED_RUN = re.compile(f"(?:(?=[\u3000-\uffff])[{UNSPACED}]){{5,}}|[{UNSPACED}]{{12,}}")
_UNSPACED_ADVICE = (
    "For a script without spaces, set the reader's `language`, such as 'zh', or its `tokenizer` to "
    "'character'. If spaces do part the words, the language 'xx' takes them as they are."
)


class UnspacedText(InputError):
    """Unlike a text that is too long, it is not mended by dividing it."""


class Limit(NamedTuple):
    """The most tokens in a text, and the reader's option that sets them."""

    tokens: int
    option: str = "max_tokens"

    def __str__(self) -> str:
        return f"The reader's `{self.option}` option sets the limit, now {self.tokens:,} tokens."


class WordSplitter:
    """
    The default tokenizer. Only rules for a spaced script are slow on a long word. Where the
    language `is_assumed`, a text that is plainly of another script is refused.
    """

    def __init__(
        self,
        language: Union[str, SavedRules],
        split_marks: bool = False,
        has_rules: bool = True,
        is_assumed: bool = False,
    ) -> None:
        self.language, self.has_rules, self.is_assumed = language, has_rules, is_assumed
        self._split_marks = split_marks

    def __call__(self, text: str, limit: Limit, what: str) -> list[str]:
        """One word or more. `what` names the text and its place."""
        check_characters(text, limit, what)
        if self.has_rules:
            check_word_lengths(text, what)
        if self.is_assumed and not text.isascii() and _is_unspaced(text):
            raise UnspacedText(
                f"{what} would have whole clauses as words, which nothing covers. "
                f"{_UNSPACED_ADVICE}"
            )
        words = split_words(text, limit.tokens + 1, self._split_marks, self.language)
        check_count(len(words), limit, what)
        return words


def check_count(count: int, limit: Limit, what: str) -> None:
    if not count:
        raise InputError(f"{what} is empty.")
    if count > limit.tokens:
        raise InputError(f"{what} has too many tokens. {limit}")


def check_characters(text: str, limit: Limit, what: str) -> None:
    if not text or text.isspace():
        raise InputError(f"{what} is empty.")
    if len(text) > MAX_CHARACTERS_PER_TOKEN * limit.tokens:
        raise InputError(
            f"{what} has {len(text):,} characters, and at most {MAX_CHARACTERS_PER_TOKEN} are "
            f"allowed for each token. {limit}"
        )
    if not text.isascii() and (half := re.search("[\ud800-\udfff]", text)):
        raise InputError(f"{what} holds {half[0]!r}, which is only half of a character.")


def check_word_lengths(text: str, what: str) -> None:
    if len(text) > (most := MAX_WORD_CHARACTERS) and max(map(len, text.split())) > most:
        raise InputError(f"{what} has over {most:,} characters without a space. {_UNSPACED_ADVICE}")


def _is_unspaced(text: str) -> bool:
    return 2 * sum(map(len, _UNSPACED_RUN.findall(text))) > len(text)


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
