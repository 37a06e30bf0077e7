"""A pretrained tokenizer's pieces, aligned with a text's words."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from allennlp_coverage.data.fields.code_points_indexer import Joined
from allennlp_coverage.modules.hugging_face import load_tokenizer


class Pieces(NamedTuple):
    ids: list[int]
    # For each word, the places of its pieces: one or more. Neighbours may share a piece.
    of_words: list[range]


class WordPieces:
    def __init__(self, model_name: str) -> None:
        self._tokenizer = load_tokenizer(model_name)
        self.gives_offsets: bool = self._tokenizer.is_fast
        self.max_length: int = self._tokenizer.model_max_length
        self._unknown: int = self._tokenizer.unk_token_id or 0
        framed = self._tokenizer("a", return_special_tokens_mask=True)
        special, ids = framed["special_tokens_mask"], framed["input_ids"]
        # The model's markers around a text.
        self.prefix: list[int] = ids[: special.index(0)]
        self.suffix: list[int] = ids[len(ids) - special[::-1].index(0) :]

    def of_running_text(self, words: Sequence[str]) -> Pieces:
        """
        The pieces that the model was pretrained on. A word has those that overlap it or the space
        before it. If the tokenizer drops a word, it has its neighbour's.
        """
        parts = [
            words[0],
            *(each if isinstance(each, Joined) else f" {each}" for each in words[1:]),
        ]
        found = self._tokenizer(
            "".join(parts), add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )
        ids, offsets = found["input_ids"] or [self._unknown], found["offset_mapping"]
        starts = [start for start, _ in offsets]
        ends = [max(end, start + 1) for start, end in offsets]  # A space's piece may be empty.
        of_words = []
        for start, end in pairwise(accumulate(map(len, parts), initial=0)):
            first = min(bisect_right(ends, start), len(ids) - 1)
            of_words.append(range(first, max(bisect_left(starts, end), first + 1)))
        return Pieces(ids, of_words)

    def word_by_word(self, words: Sequence[str]) -> Pieces:
        """Every word as if a space stood before it. Saved models depend on the exact result."""
        found = self._tokenizer([f" {w}" for w in words], add_special_tokens=False, verbose=False)
        pieces = [ids or [self._unknown] for ids in found["input_ids"]]
        bounds = pairwise(accumulate(map(len, pieces), initial=0))
        return Pieces(list(chain.from_iterable(pieces)), [range(*each) for each in bounds])
