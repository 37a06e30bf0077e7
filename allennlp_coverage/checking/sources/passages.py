"""The short passages that a model reads of a source, and how several become one premise."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from allennlp_coverage.text.markdown import HIDDEN, said
from allennlp_coverage.text.sentences import WORD, Span, parts, sentences
from allennlp_coverage.text.terms import leans

# In words. A longer sentence is read in windows, so that several fit a model together.
LONGEST_SENTENCE = 100
GAP = "[...]"


class Piece(NamedTuple):
    """A stretch of the source with this number."""

    source: int
    span: Span
    # As the model reads it.
    text: str


class Passage(NamedTuple):
    """A sentence, row or field of a source, with the pieces that are needed to understand it."""

    own: Piece
    # Its headings, lead-in and speaker.
    owners: tuple[Piece, ...] = ()
    # The sentences that its pronoun needs, or its reply if it is a question.
    neighbours: tuple[Piece, ...] = ()

    @property
    def pieces(self) -> list[Piece]:
        return sorted({*self.owners, *self.neighbours, self.own})

    @property
    def text(self) -> str:
        return " ".join(piece.text for piece in self.pieces if piece.text)


def sentence_pieces(shown: str, source: int, start: int, language: str) -> Iterator[Piece]:
    """
    The sentences of a text that stands at `start` in its source. It may have `HIDDEN` parts.

    `shown` is the text, `source` is its source's number, and `language` chooses the rules.
    """
    for sentence in sentences(shown.replace(HIDDEN, " "), language):
        for part in parts(shown, sentence, LONGEST_SENTENCE):
            if text := said(part.of(shown)):
                yield Piece(source, part.moved(start), text)


def premise_of(passages: Sequence[Passage], texts: Sequence[str]) -> tuple[list[Piece], str]:
    """
    The pieces in the order in which they are read, and their text. `texts` are the sources'.

    A passage whose subject its source does not give, or that has no owner, stands first, so that
    it cannot borrow another's.
    """
    pieces: list[Piece] = []
    words: list[str] = []
    owners: tuple[Piece, ...] = ()
    for passage in sorted(passages, key=_order):
        is_continued = passage.owners == owners
        owners = passage.owners
        for piece in passage.pieces:
            # An owner is read again only if another has come between.
            if piece in pieces and (is_continued or piece not in owners):
                continue
            if pieces and not pieces[-1].text.endswith(":") and _is_gap(pieces[-1], piece, texts):
                words.append(GAP)
            pieces.append(piece)
            words.append(piece.text)
    return list(dict.fromkeys(pieces)), " ".join(filter(None, words))


def _order(passage: Passage) -> tuple[bool, bool, Piece]:
    return not leans(passage.text), bool(passage.owners), passage.own


def _is_gap(before: Piece, after: Piece, texts: Sequence[str]) -> bool:
    if before.source != after.source or before.span.start > after.span.start:
        return True
    return bool(WORD.search(texts[after.source], before.span.end, after.span.start))
