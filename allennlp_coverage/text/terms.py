"""What makes a word of a claim the same as one of a source, and which words carry its content."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import pairwise
from typing import Union

import regex
import snowballstemmer

from allennlp_coverage.text.sentences import WORD, Span
from allennlp_coverage.text.spelling import Memo, spelling

# A word's stem, or those of two in a row.
Term = Union[str, tuple[str, str]]

_AUXILIARIES = (
    "is|are|was|were|am|do|does|did|has|have|had|can|could|will|would|shall|should|may|might|must"
)
# Negations and quantifiers are content.
_FUNCTION_WORDS = {
    *_AUXILIARIES.split("|"),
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


def _stem(written: str) -> str:
    word = spelling(written)
    if amount := _AMOUNT.fullmatch(word):
        parts = (_NUMBERS.get(each, each) for each in amount[1].replace(",", "").split("-"))
        return f"{(sum(map(Decimal, parts), Decimal()) * _SCALES.get(amount[2], 1)).normalize():f}"
    is_name = written[:1].isupper() and written != "I"
    if word in _FUNCTION_WORDS and not is_name:
        return f"({word})"
    # A stemmer has state, so threads cannot share one.
    return snowballstemmer.stemmer("english").stemWord(word)


# Of a word as `words_in` gives it. A number's stem is its value. A function word's is in brackets,
# so that no other word has it. With a capital, as in "US" or "plan A", no word is a function word.
stem = Memo(_stem, 2**17).__getitem__


def is_content(term: Term) -> bool:
    return isinstance(term, str) and not term.startswith("(")


def is_number(term: str) -> bool:
    return term[:1].isdigit()


def words_in(text: str) -> Iterator[tuple[Span, str]]:
    """Each word with its place. A function word loses the capital that starts its sentence."""
    for found in _TERM.finditer(text):
        word = found[0]
        may_be_plain = word.istitle() and word.lower() in _FUNCTION_WORDS and word not in _NAMES
        if may_be_plain and _OPENING.match(text, found.start()):
            word = word.lower()
        yield Span(*found.span()), word


def words_of(text: str) -> list[str]:
    return [word for _, word in words_in(text)]


def terms_of(text: str) -> list[Term]:
    """Each distinct one, in the text's order."""
    stems = list(map(stem, words_of(text)))
    return list(dict.fromkeys([*stems, *pairwise(stems)]))


def content_of(text: str) -> set[str]:
    return set(filter(is_content, map(stem, words_of(text))))


def leans(sentence: str) -> bool:
    """Whether its subject is a pronoun, which needs the sentence before it."""
    return bool(_LEANING.match(sentence))
