"""A text's sentences and words, by their spelling alone and whatever a model's tokenizer."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex
import sentencex

from allennlp_coverage.text.batching import windows
from allennlp_coverage.text.spelling import spelling
from allennlp_coverage.text.words import UNSPACED

# Unlike that of `re`, this library's \w takes in the vowel signs of Indic scripts.
_WORD = regex.compile(rf"[^\W{UNSPACED}]+|\w")


def plain_words(text: str) -> list[str]:
    """A text's words in lower case. In a script without spaces, each character is a word."""
    return _WORD.findall(spelling(text))


def share_within(items: Sequence[Hashable], others: Iterable[Hashable]) -> float:
    """The share of the `items` that are among the `others`. It is 1 if there are no items."""
    known = set(others)
    return sum(item in known for item in items) / len(items) if items else 1.0


_STARTER = (
    r"(?:The|This|That|These|Those|There|It|Its|He|She|They|We|You|His|Her|Their|Our|Your|In|On|At"
    r"|But|However|Then|If|When|After) "
)
# A blank line, a line that starts a list's item or a heading, a heading's end, or a full stop that
# needs no space after it. Any other line break may be that of wrapped text.
_BREAK = regex.compile(
    r"\n[^\S\n]*\n|\r\r|\u2029|\n(?=[ \t]{0,20}(?:[-*\u2022]|#{1,6}|\d{1,2}[.)])[ \t])"
    r"|(?m:^#{1,6} .*)|[\u3002\uff01\uff1f]+[\u300d\u300f\u201d]?"
    # A word that starts sentences shows the end of one after an initial, or without a space.
    rf"|(?<=\b(?:\p{{Lu}}|[ap]\.m|etc|Inc|Ltd))\.(?= {_STARTER})|(?<=\w\w)\.(?={_STARTER})"
    r"|(?<=\p{Ll}{2})[!?](?=\p{Lu}\p{Ll})|(?<= \p{Ll}{3,20})\.(?=\p{Lu}\p{Ll}+ \p{Ll})"
)
_AFTER_STOP = regex.compile(r"(?<=[.!?]\s{1,3})\p{Ll}")
_LIST_NUMBER = regex.compile(r"\s*\d{1,2}\.\s*")
# After abbreviations that the library lacks, and after the day of a German date.
_GOES_ON = regex.compile(
    r"(?<=\b(?i:approx|appx|incl|excl|esp|resp|bzw|inkl)\.\s+|\b(?i:am|vom|zum|den) \d\d?\.\s+)"
    r"|(?<=\b(?i:max|min|est|avg|abt|ca|tel|ext|ref|vol|pp|ch|sec|art|para|nr)\.\s+)[\d\p{Sc}]"
    r"|(?<=\b(?i:tsp|tbsp|oz|lbs?|ft|hrs?|mins?)\.\s+)\p{Ll}|(?<=-St\.\s+)"
)
_SURROGATE = regex.compile(r"\p{Cs}")
# A quote after a number is an inch mark, unless it closes a quotation.
_QUOTATION_OR_INCHES = regex.compile(
    r'(?<![\w\p{No}.,!?])"(?![\s.,])[^"\n]{0,1000}"|(?P<inches>(?<=[\d\p{No}] ?)(?:"|\'\'))'
)
# A tick, an emoji or a currency's sign says something, even without a word.
_SYMBOL = regex.compile(r"[\p{So}\p{Sc}\p{No}]")
_CHUNK = regex.compile(rf"[^\s{UNSPACED}]{{1,30}}|\S")
# A number such as 3.5 or 1,000 is one word.
WORD = regex.compile(rf"\d+(?:[.,]\d+)+|[^\W{UNSPACED}]+|\w")


class Span(NamedTuple):
    """A stretch of a text, from the character `start` up to but without `end`."""

    start: int
    end: int

    def of(self, text: str) -> str:
        """The characters of a `text` that lie in the span."""
        return text[self.start : self.end]

    def moved(self, offset: int) -> "Span":
        """The same span, `offset` characters further on."""
        return Span(self.start + offset, self.end + offset)


def sentences(text: str, language: str = "en", offset: int = 0) -> list[Span]:
    """A text's sentences by sentencex's rules. `offset` is the text's place in a longer one."""
    # The library ends no sentence before a small letter, even in a text that has no capitals.
    shown = _AFTER_STOP.sub("X", text) if text.islower() else text
    shown = _SURROGATE.sub("?", shown)
    # It never divides a quotation, and would take two inch marks for one.
    shown = _QUOTATION_OR_INCHES.sub(_without_inches, shown)
    cuts = [0]
    for end in [*(each.end() for each in _BREAK.finditer(text)), len(text)]:
        start = cuts[-1]
        found = sentencex.get_sentence_boundaries(language, shown[start:end])
        for cut in (start + each["start_index"] for each in found[1:]):
            if not (_LIST_NUMBER.fullmatch(text, cuts[-1], cut) or _GOES_ON.match(text, cut)):
                cuts.append(cut)
        cuts.append(end)
    spans: list[Span] = []
    for start, end in pairwise(cuts):
        if WORD.search(text, start, end):
            spans.append(trimmed(text, start, end))
        elif _SYMBOL.search(text, start, end):
            spans.append(trimmed(text, spans.pop().start if spans else start, end))
    return [span.moved(offset) for span in spans]


def _without_inches(found: "regex.Match[str]") -> str:
    return "s" * len(found[0]) if found["inches"] else found[0]


def parts(text: str, span: Span, most: int) -> Iterator[Span]:
    """Overlapping windows of at most so many words, which together are all of the span."""
    chunks = [each.span() for each in _CHUNK.finditer(text, *span)]
    for read, _ in windows(len(chunks), most):
        yield Span(chunks[read.start][0], chunks[read.stop - 1][1])


def num_words(text: str) -> int:
    """The number of a text's words, as `parts` counts them."""
    return len(_CHUNK.findall(text))


def trimmed(text: str, start: int, end: int) -> Span:
    """The stretch from `start` to `end` without the spaces at its ends."""
    part = text[start:end]
    return Span(end - len(part.lstrip()), start + len(part.rstrip()))
