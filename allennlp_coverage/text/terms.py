"""What makes a word of a claim the same as one of a source, and which words carry its content."""

from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple, Optional, Union

import regex

from allennlp_coverage.text.languages import ENGLISH, function_words, stem_in
from allennlp_coverage.text.sentences import Span
from allennlp_coverage.text.spelling import Memo, spelling
from allennlp_coverage.text.words import UNSPACED

# A word's stem, or those of two in a row.
Term = Union[str, tuple[str, str]]
# Given a run of letters in a script without spaces, it says where each of its words ends.
Divider = Callable[[str], Iterable[int]]

_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: str(value) for value, word in enumerate(_UNITS.split())}
_NUMBERS |= {word: str(10 * tens) for tens, word in enumerate(_TENS.split(), start=2)}
_SCALES = {"thousand": 10**3, "million": 10**6, "m": 10**6, "billion": 10**9, "bn": 10**9}
_DIGITS = r"(?:[1-9]\d{0,2}(?:,\d{3}){1,5}|\d{1,15})(?:\.\d{1,2})?"
_SPELLED = rf"(?:(?:{'|'.join(_TENS.split())})-)?(?:{'|'.join(_NUMBERS)})"
_AMOUNT = regex.compile(rf"({_DIGITS}|{_SPELLED})(?:st|nd|rd|th| ?({'|'.join(_SCALES)}))?")
# A number of several words, a word, or a run of letters in a script without spaces.
_TERM = regex.compile(
    rf"(?i)(?:(?:{_DIGITS}|{_SPELLED}) ?(?:thousand|million|billion|bn)|{_SPELLED}"
    rf"|{_DIGITS}m)\b|\d+(?:[.,]\d+)+|[^\W{UNSPACED}]+|(?P<unspaced>(?:(?=\w)[{UNSPACED}])+)"
)

# What stands before the first word of a sentence, a quotation, an item or a cell.
_OPENING = regex.compile(r"(?<=^\W*|[.!?:;|\n\"\u201c(\[]\W{0,8})")
# Even at the start of a sentence that asserts something, these are names.
_NAMES = ("May", "Will")

_INTRODUCTION = (
    r"(?:(?:and|but|so|then|later|also|afterwards|(?:in|by|on) \d+)\W+|(?:[\w']+ ){0,3}\w+, )?"
)
_LEANING = regex.compile(
    rf"\W*{_INTRODUCTION}(?:(?:he|she|it|they|his|her|its|their|this|that|these|those|both|such"
    r"|the (?:former|latter)|er|sie|dieser|diese|dieses)\b|[他她它这该其])",
    regex.IGNORECASE,
)


class Terms(NamedTuple):
    """
    The way in which texts become terms. A claim and its sources must use the same one.

    # Parameters

    language : whose stemmer and function words are used.
    divider : finds the words of Chinese, Japanese or Thai. Without it, each character is one.
    """

    language: str = ENGLISH
    divider: Optional[Divider] = None

    @property
    def stem(self) -> Callable[[str], str]:
        """
        The function that gives the stem of a word from `words_in`.

        A number's stem is its value. A function word's is in brackets, so no other word has it.
        """
        return _stemmer(self.language)

    def words_of(self, text: str) -> list[str]:
        """The words of a `text`, as `words_in` finds them."""
        return [word for _, word in words_in(text, self.divider)]

    def stems_of(self, text: str) -> list[str]:
        """The stem of each word of a `text`."""
        return list(map(self.stem, self.words_of(text)))

    def terms_of(self, text: str) -> list[Term]:
        """The text's distinct stems, and then its distinct pairs of them."""
        stems = self.stems_of(text)
        return list(dict.fromkeys([*stems, *pairwise(stems)]))

    def content_of(self, text: str) -> set[str]:
        """The stems of all words but the function words."""
        return set(filter(is_content, self.stems_of(text)))


@cache
def _stemmer(language: str) -> Callable[[str], str]:
    return Memo(partial(_stem, language), 2**17).__getitem__


def _stem(language: str, written: str) -> str:
    word = spelling(written)
    if amount := _AMOUNT.fullmatch(word):
        return _value_of(*amount.groups())
    # In English a capital makes a name even of a function word, as in "US" or "plan A".
    is_name = language == ENGLISH and written[:1].isupper() and written != "I"
    if word in function_words(language) and not is_name:
        return f"({word})"
    return stem_in(language, word)


def _value_of(number: str, scale: str) -> str:
    """The digits of an amount, such as "21000" for the number "twenty-one" and "thousand"."""
    parts = [_NUMBERS.get(part, part) for part in number.replace(",", "").split("-")]
    value = sum(map(Decimal, parts), Decimal()) * _SCALES.get(scale, 1)
    return f"{value.normalize():f}"


def is_content(term: Term) -> bool:
    """Whether a term is the stem of a single word that is no function word."""
    return isinstance(term, str) and not term.startswith("(")


def is_number(term: str) -> bool:
    """Whether a stem is that of a number."""
    return term[:1].isdigit()


def words_in(text: str, divider: Optional[Divider] = None) -> Iterator[tuple[Span, str]]:
    """
    Each word of a `text`, with its place. An English function word loses its opening capital.

    `divider` finds the words in a script without spaces. Without one, each character is a word.
    """
    english = function_words(ENGLISH)
    for found in _TERM.finditer(text):
        word = found[0]
        if found["unspaced"]:
            ends = divider(word) if divider else range(len(word))
            for start, end in pairwise(sorted({0, *ends, len(word)})):
                yield Span(start, end).moved(found.start()), word[start:end]
            continue
        may_be_plain = word.istitle() and word.lower() in english and word not in _NAMES
        if may_be_plain and _OPENING.match(text, found.start()):
            word = word.lower()
        yield Span(*found.span()), word


def leans(sentence: str) -> bool:
    """Whether a sentence's subject is a pronoun, which needs the sentence before it."""
    return bool(_LEANING.match(sentence))
