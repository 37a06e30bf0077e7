"""The default tokenizer, which refuses what no model should see."""

import re
import sys
from collections.abc import Iterable
from functools import cache, partial
from itertools import chain, islice
from typing import Any, NamedTuple, Optional, Union
from unicodedata import normalize

from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.text.saved_rules import SavedRules
from allennlp_coverage.text.spelling import Memo

# Plain letters, and perhaps a mark that spaCy's rules always split off. Most of a text is these.
_SIMPLE = re.compile(r"([A-Za-z]+)([,;:?!]|(?<=[a-z])\.)?")
# Marks that the rules leave inside a word, as in "1931.[note" and "US$99".
_INNER_MARK = re.compile(r'([\[\](){}"\u201c\u201d\u2013\u2014$]|(?<=\D):(?=\d))')
# The scripts that put no spaces between words, as the inside of a character class: Thai, Lao,
# Tibetan, Burmese, Khmer, Japanese and Chinese.
UNSPACED = r"\u0e00-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff\uf900-\ufaff"

# A code of spaCy's, or a language's rules as an exported model has them.
Language = Union[str, SavedRules]


def split_words(
    text: str, at_most: Optional[int] = None, split_marks: bool = False, language: Language = "en"
) -> list[str]:
    """
    The text's words by spaCy's rules for the language, which need no download.

    The rules work on chunks, which are what stands between spaces, so a common chunk is split only
    once. Equal words are one string in memory.

    # Parameters

    text : the text to split.
    at_most : stop after this many words.
    split_marks : also split at brackets, quotes, long dashes and dollar signs within a word.
    language : a code such as "de", or the rules that an export has saved.
    """
    split = _chunks(language, split_marks).__getitem__
    words = islice(chain.from_iterable(map(split, text.split())), at_most)
    # The copy has no room to grow, which a data set would pay for in every row.
    return list(words).copy()


def _split_chunk(language: Language, chunk: str) -> tuple[str, ...]:
    if isinstance(language, str):
        code, tokenizer = language, spacy_tokenizer(language)
    else:
        code, tokenizer = language.code, language
    if code == "en" and (simple := _SIMPLE.fullmatch(chunk)):
        word, mark = simple.groups()
        # A tokenizer's `rules` are its exceptions, such as "cannot" and "Mr.".
        if chunk not in tokenizer.rules and word not in tokenizer.rules:
            return (sys.intern(word), mark) if mark else (sys.intern(chunk),)
    # The rules know letters with accents, but not accents that are characters of their own.
    composed = normalize("NFC", chunk)
    has_separate_accents = chunk != composed and chunk == normalize("NFD", chunk)
    if has_separate_accents:
        words = (normalize("NFD", str(token)) for token in tokenizer(composed))
    else:
        words = (str(token) for token in tokenizer(chunk))
    return tuple(map(sys.intern, words))


def _split_finer(words_of: Memo[tuple[str, ...]], chunk: str) -> tuple[str, ...]:
    """Splits the chunk's words again at their inner marks, and each part as a chunk."""
    words: list[str] = []
    for word in words_of[chunk]:
        if re.search(r"\w", word) and _INNER_MARK.search(word):
            for part in filter(None, _INNER_MARK.split(word)):
                words += words_of[part]
        else:
            words.append(word)
    return tuple(words)


@cache
def _chunks(language: Language, split_marks: bool) -> Memo[tuple[str, ...]]:
    """The cache that maps a chunk to its words."""
    if split_marks:
        return Memo(partial(_split_finer, _chunks(language, False)), 2**17)
    return Memo(partial(_split_chunk, language), 2**17)


@cache
def spacy_tokenizer(language: str) -> Any:
    """spaCy's tokenizer for a language's code. It needs no downloaded model."""
    import spacy  # It imports torch.

    blank: Any = spacy.blank(language)
    # Otherwise spaCy works out the shape, the suffix and more of every new word.
    blank.vocab.lex_attr_getters = {}
    return blank.tokenizer


# These two are checked first, so that a refusal never waits for the tokenizer. spaCy's time grows
# with the square of a run of punctuation.
MAX_CHARACTERS_PER_TOKEN = 20
MAX_WORD_CHARACTERS = 1000

# A run that is too long to be one word: 5 characters of Chinese or Japanese, or 12 of the other
# unspaced scripts, which spell their words with letters.
_UNSPACED_RUN = re.compile(f"(?:(?=[\u3000-\uffff])[{UNSPACED}]){{5,}}|[{UNSPACED}]{{12,}}")
_UNSPACED_ADVICE = (
    "For a script without spaces, set the reader's `language`, such as 'zh', or its `tokenizer` to "
    "'character'. If spaces do part the words, the language 'xx' takes them as they are."
)


class Limit(NamedTuple):
    """The most tokens in a text, and the reader's option that sets them."""

    tokens: int
    option: str = "max_tokens"

    def __str__(self) -> str:
        return f"The reader's `{self.option}` option sets the limit, now {self.tokens:,} tokens."


class WordSplitter:
    """
    The default tokenizer, with the checks of a text.

    # Parameters

    language, split_marks : as in `split_words`.
    has_rules : the language is split by spaCy's rules, which are slow on a very long word, so
        such a word is refused.
    is_assumed : the user has named no language, so a text in a script without spaces is refused.
    """

    def __init__(
        self,
        language: Language,
        split_marks: bool = False,
        has_rules: bool = True,
        is_assumed: bool = False,
    ) -> None:
        self.language = language
        self.has_rules = has_rules
        self.is_assumed = is_assumed
        self._split_marks = split_marks

    def __call__(self, text: str, limit: Limit, what: str) -> list[str]:
        """The text's words, one or more. `what` names the text and its place, for errors."""
        check_characters(text, limit, what)
        if self.has_rules:
            check_word_lengths(text, what)
        self.check_script(text, what)
        words = split_words(text, limit.tokens + 1, self._split_marks, self.language)
        check_count(len(words), limit, what)
        return words

    def fits(self, texts: Iterable[str], limit: Limit, where: str) -> bool:
        """
        Whether each of the `texts` would be accepted under the `limit`.

        A text in the wrong script still raises an error, since a shorter one would not help.
        """
        for text in texts:
            self.check_script(text, f"{where}: the text")
            try:
                self(text, limit, where)
            except InputError:
                return False
        return True

    def check_script(self, text: str, what: str) -> None:
        """Refuses a `text` in a script without spaces, unless the user has named its language."""
        if self.is_assumed and not text.isascii() and _is_unspaced(text):
            raise InputError(
                f"{what} would have whole clauses as words, which nothing covers. "
                f"{_UNSPACED_ADVICE}"
            )


def check_count(count: int, limit: Limit, what: str) -> None:
    """Refuses a text whose `count` of tokens is 0 or past the `limit`. `what` names the text."""
    if not count:
        raise InputError(f"{what} is empty.")
    if count > limit.tokens:
        raise InputError(f"{what} has too many tokens. {limit}")


def check_characters(text: str, limit: Limit, what: str) -> None:
    """Refuses, before it is split, a text that is empty, far past the `limit` or not whole."""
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
    """Refuses a text with too many characters in a row without a space."""
    most = MAX_WORD_CHARACTERS
    if len(text) > most and max(map(len, text.split())) > most:
        raise InputError(f"{what} has over {most:,} characters without a space. {_UNSPACED_ADVICE}")


def _is_unspaced(text: str) -> bool:
    """Whether most of the text is in runs that are too long to be words."""
    in_runs = sum(map(len, _UNSPACED_RUN.findall(text)))
    return in_runs > len(text) / 2


def token_offsets(words: list[str], text: str, what: str) -> list[tuple[int, int]]:
    """
    Where each of the `words` starts and ends in their `text`. Not every tokenizer records that.
    """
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
