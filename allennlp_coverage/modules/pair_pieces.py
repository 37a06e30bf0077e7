"""A pretrained tokenizer's pieces for pairs of texts, and which words they belong to."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import torch
from allennlp.common.checks import ConfigurationError

from allennlp_coverage.common.notices import warn
from allennlp_coverage.data.fields.tokenization import token_offsets
from allennlp_coverage.data.formats.errors import InputError
from allennlp_coverage.data.text.memo import Memo
from allennlp_coverage.data.text.spelling import spelling
from allennlp_coverage.modules.transformer_parts import padded

SIDES = ("premise", "hypothesis")
# What a `PairField` holds.
Pair = Mapping[str, str]


class Encoded(NamedTuple):
    """The tokenizer's result for a batch, not yet padded."""

    found: Any
    padding: int

    @property
    def lengths(self) -> list[int]:
        return list(map(len, self.found["input_ids"]))

    def inputs(self, rows: list[int], device: torch.device) -> dict[str, torch.Tensor]:
        fills = {"input_ids": self.padding, "attention_mask": 0, "token_type_ids": 0}
        return {
            key: padded([self.found[key][row] for row in rows], fill, device)
            for key, fill in fills.items()
            if key in self.found
        }

    def words_of_pieces(self, rows: list[int], side: int, spans: torch.Tensor) -> torch.Tensor:
        """
        The share that each word of one text has in each piece. A marker has no word, and a piece
        that spans two words has half of each. `spans` is these rows' part of `word_spans`.

        Shape: (num_rows, num_pieces, num_words)
        """
        found, device = self.found, spans.device
        starts, ends = (
            padded([[pair[at] for pair in found["offset_mapping"][row]] for row in rows], 0, device)
            for at in (0, 1)
        )
        own = padded(
            [[each == side for each in found.sequence_ids(row)] for row in rows], False, device
        )
        overlaps = (starts[..., None] < spans[:, None, :, 1]) & (
            ends[..., None] > spans[:, None, :, 0]
        )
        overlaps &= own[..., None]
        return overlaps / overlaps.sum(dim=2, keepdim=True).clamp(min=1)


class PairPieces:
    def __init__(self, tokenizer: Any, limit: int, truncate: bool, with_offsets: bool) -> None:
        if with_offsets and not tokenizer.is_fast:
            raise ConfigurationError("Coverage needs a fast tokenizer, which this model lacks.")
        self.tokenizer, self._limit, self._truncate = tokenizer, limit, truncate
        self._with_offsets, self._has_cut = with_offsets, False
        self._of_word = Memo(self._split_word, 2**17)

    def __call__(self, pairs: Sequence[Pair]) -> Encoded:
        encoded = self._encode(pairs)
        for pair, length in zip(pairs, encoded.lengths, strict=True):
            if length > self._limit:
                self._refuse_or_warn(pair["where"], length)
                return self._encode(pairs, truncation=True, max_length=self._limit)
        return encoded

    def fits(self, premise: str, hypothesis: str) -> bool:
        return (
            self._encode([{"premise": premise, "hypothesis": hypothesis}]).lengths[0] <= self._limit
        )

    def of_word(self, word: str) -> list[int]:
        """The pieces of its spelling, so that a word has one vector wherever it stands."""
        return self._of_word[word]

    def _encode(self, pairs: Sequence[Pair], **options: object) -> Encoded:
        texts = ([pair[side] for pair in pairs] for side in SIDES)
        found = self.tokenizer(
            *texts, return_offsets_mapping=self._with_offsets, verbose=False, **options
        )
        return Encoded(found, self.tokenizer.pad_token_id or 0)

    def _refuse_or_warn(self, where: str, length: int) -> None:
        found = f"{where}: the pair has {length:,} pieces, and the model reads {self._limit:,}."
        if not self._truncate:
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


def word_spans(
    pairs: Sequence[Pair], texts: Sequence[Sequence[str]], side: str, device: torch.device
) -> torch.Tensor:
    """Where each word starts and ends in its text. Shape: (batch_size, num_words, 2)"""
    rows = [
        token_offsets(list(words), pair[side], f"{pair['where']}: the {side}")
        for pair, words in zip(pairs, texts, strict=True)
    ]
    return torch.stack(
        [padded([[s[at] for s in row] for row in rows], 0, device) for at in (0, 1)], 2
    )
