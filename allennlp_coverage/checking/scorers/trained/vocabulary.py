"""Texts as a pretrained model's pieces, and words as vectors from its embeddings."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy
import regex

from allennlp_coverage.text.markdown import HIDDEN
from allennlp_coverage.text.sentences import Span
from allennlp_coverage.text.spelling import Memo, spelling
from allennlp_coverage.text.terms import words_in

# In `Pieces.owners`, a piece that is part of no word.
NO_WORD = -1
# What a model is not shown: hidden markup, half characters, and a space that follows another or
# that a hidden citation has left before a mark.
_UNSHOWN = regex.compile(rf"[{HIDDEN}\p{{Cs}}]|\s(?=[\s{HIDDEN}.,;:!?](?!\d))")
# The piece that stands before a word whose first piece lacks the mark of a space.
_SPACE = "\u2581"
# The mean embedding is estimated from every so many pieces.
_SAMPLING = 16


class Pieces(NamedTuple):
    """A stretch of text as the model reads it."""

    ids: list[int]
    # Each piece's characters in the text that the stretch is of.
    places: list[Span]
    words: list[str]
    # For each piece, the number of its word.
    owners: list[int]

    def within(self, start: int, end: int) -> "Pieces":
        """The pieces from `start` to `end`, with only their own words."""
        owners = self.owners[start:end]
        used = [each for each in owners if each != NO_WORD]
        first = used[0] if used else 0
        words = self.words[first : used[-1] + 1] if used else []
        owners = [NO_WORD if each == NO_WORD else each - first for each in owners]
        return Pieces(self.ids[start:end], self.places[start:end], words, owners)


class Vocabulary:
    """A model's pieces: its `tokenizers.Tokenizer`, and `embeddings` with a row for each piece."""

    def __init__(self, tokenizer: Any, embeddings: numpy.ndarray) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # A user's "[SEP]" is text.
        self._tokenizer, self.embeddings = tokenizer, embeddings
        self.start, self.separator = tokenizer.encode("").ids
        # All embeddings share a direction, which would make any two words look alike.
        self._mean = embeddings[::_SAMPLING].mean(axis=0, dtype=numpy.float32)
        self._space = tokenizer.token_to_id(_SPACE)
        self._vectors = Memo(self._vector, 2**14)

    def pieces(self, text: str, span: Span) -> Pieces:
        """The pieces of a stretch of a text, in which markup may be hidden."""
        unshown = {each.start() for each in _UNSHOWN.finditer(text, *span)}
        kept = [place for place in range(*span) if place not in unshown]
        shown = "".join(" " if text[place].isspace() else text[place] for place in kept)
        encoded = self._tokenizer.encode(shown, add_special_tokens=False)
        words = list(words_in(shown, self.piece_ends))
        owner_at = {at: number for number, (own, _) in enumerate(words) for at in range(*own)}
        # A piece starts with the space before it, so its last character tells its word.
        ends = [(start, max(end - 1, start)) for start, end in encoded.offsets]
        return Pieces(
            encoded.ids,
            [Span(kept[first], kept[last] + 1) for first, last in ends],
            [word for _, word in words],
            [owner_at.get(last, NO_WORD) for _, last in ends],
        )

    def of(self, text: str) -> Pieces:
        """The word pieces of a whole `text`."""
        return self.pieces(text, Span(0, len(text)))

    def piece_ends(self, text: str) -> list[int]:
        """Where each piece of a text ends. In a script without spaces, pieces stand for words."""
        return [end for _, end in self._encoded(text)]

    def vectors(self, words: Sequence[str]) -> numpy.ndarray:
        """A unit vector for each word, so products are cosines. Shape: (num_words, width)"""
        rows = [self._vectors[word] for word in words]
        return numpy.array(rows, numpy.float32).reshape(len(words), len(self._mean))

    def _vector(self, word: str) -> numpy.ndarray:
        ids = [id for id, _ in self._encoded(spelling(word))]
        total = (self.embeddings[ids] - self._mean).sum(axis=0)
        return total / max(float(numpy.linalg.norm(total)), 1e-9)

    def _encoded(self, word: str) -> list[tuple[int, int]]:
        """The id and the end of each piece. A bare space would make unrelated words look alike."""
        encoded = self._tokenizer.encode(word, add_special_tokens=False)
        pieces = zip(encoded.ids, encoded.offsets, strict=True)
        return [(id, end) for id, (_, end) in pieces if id != self._space]
