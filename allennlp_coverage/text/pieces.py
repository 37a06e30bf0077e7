"""A pretrained tokenizer's pieces for pairs of texts, and which words they belong to."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Optional

import numpy

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.notices import warn
from allennlp_coverage.text.batching import ROWS_AT_ONCE, padded_array
from allennlp_coverage.text.spelling import Memo, spelling
from allennlp_coverage.text.words import token_offsets

SIDES = ("premise", "hypothesis")
# Has the keys "premise" and "hypothesis", and under "where" the row's place, for messages.
Pair = Mapping[str, str]
# A tokenizer's outputs that a transformer may read.
PIECE_KEYS = ("input_ids", "attention_mask", "token_type_ids")
# A tokenizer keeps its settings itself, and fails if they change while another thread uses it.
_TOKENIZING = threading.Lock()


@dataclass
class PairPieces:
    """
    Cuts pairs of texts into a transformer's pieces.

    An export saves every field but `tokenizer` under its name here.

    # Parameters

    tokenizer : a `tokenizers.Tokenizer`.
    limit : the most pieces that the model reads.
    truncate : cut a longer pair, with a warning, instead of refusing it.
    with_offsets : let `arrays` say where in its text each piece stands.
    truncation_side : the end at which a text is cut, `left` or `right`.
    padding_id, unknown_id : the ids of the pieces for padding and for unknown text.
    """

    tokenizer: Any
    limit: int
    truncate: bool
    with_offsets: bool
    truncation_side: str
    padding_id: Optional[int]
    unknown_id: Optional[int]

    def __post_init__(self) -> None:
        self._of_word = Memo(self._split_word, 2**17)
        # The pairs that `fits` has encoded, since they are usually asked for next.
        self._fitted: dict[tuple[str, str], Any] = {}
        self._has_cut = False

    def __call__(self, pairs: Sequence[Pair]) -> list[Any]:
        """Each pair's `tokenizers.Encoding`."""
        texts = [(pair["premise"], pair["hypothesis"]) for pair in pairs]
        fitted = self._fitted.copy()  # Another thread may empty it.
        new = [both for both in texts if both not in fitted]
        by_texts = dict(zip(new, self.encode(new), strict=True)) | fitted
        encodings = [by_texts[both] for both in texts]
        for pair, encoding in zip(pairs, encodings, strict=True):
            if len(encoding.ids) > self.limit:
                self._refuse_or_warn(pair["where"], len(encoding.ids))
                return self.encode(texts, self.limit)
        return encodings

    def fits(self, premise: str, hypothesis: str) -> bool:
        """Whether the model can read a `premise` and a `hypothesis` uncut."""
        (encoding,) = self.encode([(premise, hypothesis)])
        if len(self._fitted) >= ROWS_AT_ONCE:
            self._fitted.clear()
        if len(encoding.ids) > self.limit:
            return False
        self._fitted[premise, hypothesis] = encoding
        return True

    def encode(self, texts: list[tuple[str, str]], limit: Optional[int] = None) -> list[Any]:
        """Each pair's encoding, unpadded, and cut only if a `limit` is given."""
        with _TOKENIZING:
            self.tokenizer.no_padding()
            self.tokenizer.no_truncation()
            if limit is not None:
                self.tokenizer.enable_truncation(limit, direction=self.truncation_side)
            encodings = self.tokenizer.encode_batch(texts)
            self.tokenizer.no_truncation()
        return encodings

    def arrays(self, rows: Sequence[Any]) -> dict[str, numpy.ndarray]:
        """
        A transformer's padded inputs for these encodings.

        `with_offsets` adds `piece_places`, which has three numbers for each piece: its start, its
        end, and its side. The side is 0 or 1, or -1 for a marker or padding.
        """
        arrays = {
            "input_ids": padded_array([row.ids for row in rows], self.padding_id or 0),
            "attention_mask": padded_array([[1] * len(row.ids) for row in rows]),
            "token_type_ids": padded_array([row.type_ids for row in rows]),
        }
        if self.with_offsets:
            spans = padded_array([row.offsets for row in rows], (0, 0))
            sides = [[-1 if side is None else side for side in row.sequence_ids] for row in rows]
            arrays["piece_places"] = numpy.dstack([spans, padded_array(sides, -1)])
        return arrays

    def of_words(self, texts: Sequence[Sequence[str]]) -> numpy.ndarray:
        """
        The pieces of each word, when its spelling is cut alone. Shape: (num_pieces, 2)

        A word thus has the same pieces wherever it stands. Each row holds a piece's id, and the
        place of its word in the padded and flattened batch.
        """
        length = max(map(len, texts))
        pieces = [
            (piece, place)
            for row, words in enumerate(texts)
            for place, word in enumerate(words, start=row * length)
            for piece in self._of_word[word] or [self.unknown_id or 0]
        ]
        return numpy.array(pieces, numpy.int64)

    def _split_word(self, word: str) -> list[int]:
        with _TOKENIZING:
            return self.tokenizer.encode(f" {spelling(word)}", add_special_tokens=False).ids

    def _refuse_or_warn(self, where: str, length: int) -> None:
        fault = f"{where}: the pair has {length:,} pieces, and the model reads {self.limit:,}."
        if not self.truncate:
            raise InputError(
                f"""{fault} To cut the end off the longer text, give -o '{{"model.truncate": """
                "true}', or a config function truncate=true."
            )
        if not self._has_cut:
            self._has_cut = True
            warn(f"{fault} Its longer text is cut, and so is that of any such pair further on.")


def word_spans(pairs: Sequence[Pair], texts: Sequence[Sequence[str]], side: str) -> numpy.ndarray:
    """
    Where each word starts and ends in its text. Shape: (batch_size, num_words, 2)

    `texts` has each pair's words, and `side` says whether they are the premise's or the
    hypothesis's.
    """
    rows = [
        token_offsets(list(words), pair[side], f"{pair['where']}: the {side}")
        for pair, words in zip(pairs, texts, strict=True)
    ]
    return padded_array(rows, (0, 0))
