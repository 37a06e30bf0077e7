"""A text's sentences and words, by their spelling alone and whatever a model's tokenizer."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex
from spacy.pipeline import Sentencizer

from allennlp_coverage.text.batching import windows
from allennlp_coverage.text.spelling import spelling
from allennlp_coverage.text.words import UNSPACED, spacy_tokenizer

# Unlike that of `re`, this library's \w takes in the vowel signs of Indic scripts.
_WORD = regex.compile(rf"[^\W{UNSPACED}]+|\w")


def plain_words(text: str) -> list[str]:
    """Without case or punctuation. In a script without spaces, each character is a word."""
    return _WORD.findall(spelling(text))


def share_within(items: Sequence[Hashable], others: Iterable[Hashable]) -> float:
    """The share of the items that are among the others. Of no items, none is missing."""
    known = set(others)
    return sum(item in known for item in items) / len(items) if items else 1.0


# A blank line, a line that starts a list's item or a heading, a heading's end, or a full stop that
# needs no space after it. Any other line break may be that of wrapped text.
_BREAK = regex.compile(
    r"\n[^\S\n]*\n|\r\r|\u2029|\n(?=[ \t]{0,20}(?:[-*\u2022]|#{1,6}|\d{1,2}[.)])[ \t])"
    r"|(?m:^#{1,6} .*)|[\u3002\uff01\uff1f]+[\u300d\u300f\u201d]?"
)
# spaCy's time grows with the square of a run without spaces.
_LONG_RUN = regex.compile(r"\S{200,}")
_OPENING = regex.compile(r"(?r)(?<=\s)[^\w\s]+")
_LIST_NUMBER = regex.compile(r"\s*\d{1,2}\.\s*")
_CHUNK = regex.compile(rf"[^\s{UNSPACED}]{{1,30}}|\S")
# A number such as 3.5 or 1,000 is one word.
WORD = regex.compile(rf"\d+(?:[.,]\d+)+|[^\W{UNSPACED}]+|\w")


class Span(NamedTuple):
    """In characters, without the end."""

    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]


def sentences(text: str, language: str = "en") -> list[Span]:
    """By spaCy's rules, which need no download. What has no word in it is no sentence."""
    cuts, split = [0], Sentencizer()
    for end in [*(each.end() for each in _BREAK.finditer(text)), len(text)]:
        start = cuts[-1]
        part = _LONG_RUN.sub(lambda run: "x" * len(run[0]), text[start:end])
        for sentence in list(split(spacy_tokenizer(language)(part)).sents)[1:]:
            at = sentence.start_char
            # spaCy gives an opening quote or bracket to the sentence before.
            if not part[at].isspace() and (marks := _OPENING.match(part, max(at - 10, 0), at)):
                at = marks.start()
            if start + at > cuts[-1] and not _LIST_NUMBER.fullmatch(text, cuts[-1], start + at):
                cuts.append(start + at)
        cuts.append(end)
    return [_trimmed(text, *each) for each in pairwise(cuts) if WORD.search(text, *each)]


def parts(text: str, span: Span, most: int) -> Iterator[Span]:
    """Overlapping windows of at most so many words, which together are all of the span."""
    chunks = [each.span() for each in _CHUNK.finditer(text, *span)]
    for read, _ in windows(len(chunks), most):
        yield Span(chunks[read.start][0], chunks[read.stop - 1][1])


def num_words(text: str) -> int:
    """As `parts` counts them."""
    return len(_CHUNK.findall(text))


def _trimmed(text: str, start: int, end: int) -> Span:
    part = text[start:end]
    return Span(end - len(part.lstrip()), start + len(part.rstrip()))
