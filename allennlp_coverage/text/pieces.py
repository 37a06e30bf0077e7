"""A pretrained tokenizer's pieces for pairs of texts, and which words they belong to."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.notices import warn
from allennlp_coverage.text.batching import padded_array
from allennlp_coverage.text.spelling import Memo, spelling
from allennlp_coverage.text.words import token_offsets

SIDES = ("premise", "hypothesis")
# What a `PairField` holds.
Pair = Mapping[str, str]
# A tokenizer's outputs that a transformer reads.
PIECE_KEYS = ("input_ids", "attention_mask", "token_type_ids")


class Encoded(NamedTuple):
    """The tokenizer's result for a batch, not yet padded."""

    found: Any
    padding: int

    @property
    def lengths(self) -> list[int]:
        return list(map(len, self.found["input_ids"]))

    def inputs(self, rows: Sequence[int]) -> dict[str, numpy.ndarray]:
        """With offsets, `piece_places` has each piece's start, its end, and its side or -1."""
        found = self.found
        inputs = {
            key: padded_array(
                [found[key][row] for row in rows], self.padding * (key == "input_ids")
            )
            for key in PIECE_KEYS
            if key in found
        }
        if "offset_mapping" in found:
            spans = padded_array([found["offset_mapping"][row] for row in rows], (0, 0))
            sides = [[-1 if n is None else n for n in found.sequence_ids(row)] for row in rows]
            inputs["piece_places"] = numpy.dstack([spans, padded_array(sides, -1)])
        return inputs


class PairPieces:
    def __init__(
        self, tokenizer: Any, limit: int, truncate: bool, with_offsets: bool, padding: int = 0
    ) -> None:
        if with_offsets and not tokenizer.is_fast:
            raise InputError("Coverage needs a fast tokenizer, which this model lacks.")
        self.tokenizer, self.limit, self.truncate = tokenizer, limit, truncate
        self.with_offsets, self.padding, self._has_cut = with_offsets, padding, False
        self._of_word = Memo(self._split_word, 2**17)

    def __call__(self, pairs: Sequence[Pair]) -> Encoded:
        encoded = self._encode(pairs)
        for pair, length in zip(pairs, encoded.lengths, strict=True):
            if length > self.limit:
                self._refuse_or_warn(pair["where"], length)
                return self._encode(pairs, truncation=True, max_length=self.limit)
        return encoded

    def fits(self, premise: str, hypothesis: str) -> bool:
        return (
            self._encode([{"premise": premise, "hypothesis": hypothesis}]).lengths[0] <= self.limit
        )

    def of_words(self, texts: Sequence[Sequence[str]]) -> numpy.ndarray:
        """
        The pieces of each word's spelling, so that a word has one vector wherever it stands, each
        with its word's place in the padded and flattened batch. Shape: (num_pieces, 2)
        """
        length = max(map(len, texts))
        pieces = [
            (piece, place)
            for row, words in enumerate(texts)
            for place, word in enumerate(words, start=row * length)
            for piece in self._of_word[word]
        ]
        return numpy.array(pieces, numpy.int64)

    def _encode(self, pairs: Sequence[Pair], **options: object) -> Encoded:
        texts = ([pair[side] for pair in pairs] for side in SIDES)
        found = self.tokenizer(
            *texts, return_offsets_mapping=self.with_offsets, verbose=False, **options
        )
        return Encoded(found, self.padding)

    def _refuse_or_warn(self, where: str, length: int) -> None:
        found = f"{where}: the pair has {length:,} pieces, and the model reads {self.limit:,}."
        if not self.truncate:
            raise InputError(
                f"""{found} To cut the end off the longer text, give -o '{{"model.truncate": """
                "true}', or a config function truncate=true."
            )
        if not self._has_cut:
            self._has_cut = True
            warn(f"{found} Its longer text is cut, and so is that of any such pair further on.")

    def _split_word(self, word: str) -> list[int]:
        found = self.tokenizer(f" {spelling(word)}", add_special_tokens=False, verbose=False)
        return found["input_ids"] or [self.tokenizer.unk_token_id or 0]


def word_spans(pairs: Sequence[Pair], texts: Sequence[Sequence[str]], side: str) -> numpy.ndarray:
    """Where each word starts and ends in its text. Shape: (batch_size, num_words, 2)"""
    rows = [
        token_offsets(list(words), pair[side], f"{pair['where']}: the {side}")
        for pair, words in zip(pairs, texts, strict=True)
    ]
    return padded_array(rows, (0, 0))
