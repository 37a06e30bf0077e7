"""What makes a word of a claim the same as one of a source, and which words carry its content."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import pairwise
from typing import Union

import regex
import snowballstemmer

from allennlp_coverage.text.sentences import WORD
from allennlp_coverage.text.spelling import Memo, spelling

# A word's stem, or those of two in a row.
Term = Union[str, tuple[str, str]]

AUXILIARIES = (
    "is|are|was|were|am|do|does|did|has|have|had|can|could|will|would|shall|should|may|might|must"
)
# Negations and quantifiers are content.
_FUNCTION_WORDS = {
    *AUXILIARIES.split("|"),
    *"a an the be been being having of in on at to for from by with as into about and or but "
    "also so that this these those which who whom whose what when where how why there here it its "
    "he him his she her they them their we us our you your i me my s t d ll re ve m then than "
    "while such der die das den dem des ein eine einen einem einer ist sind und von zu im mit auf "
    "er sie es 的 了 是 在 和".split(),
}
_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: str(value) for value, word in enumerate(_UNITS.split())} | {
    word: str(10 * value) for value, word in enumerate(_TENS.split(), start=2)
}
_SCALES = {"thousand": 10**3, "million": 10**6, "m": 10**6, "billion": 10**9, "bn": 10**9}
_DIGITS = r"(?:[1-9]\d{0,2}(?:,\d{3}){1,5}|\d{1,15})(?:\.\d{1,2})?"
_SPELLED = rf"(?:(?:{'|'.join(_TENS.split())})-)?(?:{'|'.join(_NUMBERS)})"
_AMOUNT = regex.compile(rf"({_DIGITS}|{_SPELLED})(?:st|nd|rd|th| ?({'|'.join(_SCALES)}))?")
# A word, or a number of several.
_TERM = regex.compile(
    rf"(?i)(?:(?:{_DIGITS}|{_SPELLED}) ?(?:thousand|million|billion|bn)|{_SPELLED}"
    rf"|{_DIGITS}m)\b|{WORD.pattern}"
)

_INTRODUCTION = (
    r"(?:(?:and|but|so|then|later|also|afterwards|(?:in|by|on) \d+)\W+|(?:[\w']+ ){0,3}\w+, )?"
)
_LEANING = regex.compile(
    rf"\W*{_INTRODUCTION}(?:(?:he|she|it|they|his|her|its|their|this|that|these|those|both|such"
    r"|the (?:former|latter)|er|sie|dieser|diese|dieses)\b|[他她它这该其])",
    regex.IGNORECASE,
)


def _stem(word: str) -> str:
    word = spelling(word)
    if amount := _AMOUNT.fullmatch(word):
        parts = (_NUMBERS.get(each, each) for each in amount[1].replace(",", "").split("-"))
        return f"{(sum(map(Decimal, parts), Decimal()) * _SCALES.get(amount[2], 1)).normalize():f}"
    if word in _FUNCTION_WORDS:
        return f"({word})"
    # A stemmer has state, so threads cannot share one.
    return snowballstemmer.stemmer("english").stemWord(word)


# A number's is its value. A function word's is in brackets, so that no other word has it.
stem = Memo(_stem, 2**17).__getitem__


def is_content(term: Term) -> bool:
    return isinstance(term, str) and not term.startswith("(")


def is_number(term: str) -> bool:
    return term[:1].isdigit()


words_of = _TERM.findall


def terms_of(text: str) -> list[Term]:
    """Each distinct one, in the text's order."""
    stems = list(map(stem, words_of(text)))
    return list(dict.fromkeys([*stems, *pairwise(stems)]))


def content_of(text: str) -> set[str]:
    return {stem(word[0]) for word in content_words(text)}


def content_words(text: str) -> Iterator["regex.Match[str]"]:
    return (word for word in _TERM.finditer(text) if is_content(stem(word[0])))


def leans(sentence: str) -> bool:
    """Whether its subject is a pronoun, which needs the sentence before it."""
    return bool(_LEANING.match(sentence))
