"""Chooses what the model reads of the sources, and joins it in their order."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Optional

from more_itertools import interleave_longest

from allennlp_coverage.checking.scorers.trained.search import Hit, SourceWords
from allennlp_coverage.checking.scorers.trained.vocabulary import Pieces, Vocabulary
from allennlp_coverage.checking.sources.index import SourceIndex
from allennlp_coverage.checking.sources.passages import Piece

# It stands where passages are left out, and between two sources.
_GAP = "|"
# Of each claim, so many passages are taken before any neighbour.
_FIRST_HITS = 3
# A window counts as full once so many passages have found no room in it.
_MOST_MISFITS = 8
# The parts of passages whose pieces are kept for later windows.
_KEPT = 2000


class Evidence:
    """
    Chooses passages from the `index` of some sources, and cuts them into the word pieces of the
    `vocabulary`.

    A choice of passages is the set of their numbers.
    """

    def __init__(self, index: SourceIndex, vocabulary: Vocabulary) -> None:
        self.words = SourceWords(index, vocabulary)
        self._passages, self._vocabulary = index.passages, vocabulary
        self._pieces: dict[Piece, Pieces] = {}
        self._gap = vocabulary.of(_GAP)

    def whole(self, room: int) -> Optional[set[int]]:
        """All passages if they fit into so many pieces, and otherwise None."""
        first = next(self.in_turn(room), set())
        is_all = len(first) == len(self._passages)
        return first if is_all and self._length(first) <= room else None

    def in_turn(self, room: int) -> Iterator[set[int]]:
        """Every passage, in windows that follow each other."""
        start = 0
        while start < len(self._passages):
            chosen = self._fill(range(start, len(self._passages)), room, most_misfits=1)
            yield chosen
            start += len(chosen)

    def best(self, hits: Sequence[Sequence[Hit]], room: int) -> set[int]:
        """
        The passages to read for some claims, within a `room` of so many pieces.

        `hits` has each claim's ranking. Each claim's best passages are taken first, then the
        neighbours of its very best, and then further ones.
        """
        rankings = [[hit.passage for hit in of_claim] for of_claim in hits]
        first = interleave_longest(*(ranking[:_FIRST_HITS] for ranking in rankings))
        neighbours = (ranking[0] + step for step in (-1, 1) for ranking in rankings if ranking)
        further = interleave_longest(*(ranking[_FIRST_HITS:] for ranking in rankings))
        wanted = chain(first, neighbours, further, range(len(self._passages)))
        return self._fill((n for n in wanted if 0 <= n < len(self._passages)), room, _MOST_MISFITS)

    def read(self, chosen: set[int]) -> list[Pieces]:
        """
        The word pieces of the `chosen` passages, in the sources' order.

        A heading or a speaker is left out if the passage before has it too.
        """
        found: list[Pieces] = []
        before: Optional[int] = None
        for number in sorted(chosen):
            passage, known = self._passages[number], set[Piece]()
            if before is not None:
                last = self._passages[before]
                known = {*last.owners, last.own}
                if number > before + 1 or last.own.source != passage.own.source:
                    found.append(self._gap)
            found += [
                self._of(each) for each in (*passage.owners, passage.own) if each not in known
            ]
            before = number
        return found

    def _fill(self, wanted: Iterable[int], room: int, most_misfits: int) -> set[int]:
        """As many of the wanted passages as fit. The first is taken whatever its length."""
        wanted = iter(wanted)
        chosen, misfits = set(islice(wanted, 1)), 0
        for number in wanted:
            if number in chosen:
                continue
            if self._length(chosen | {number}) <= room:
                chosen.add(number)
                continue
            misfits += 1
            if misfits == most_misfits:
                break
        return chosen

    def _length(self, chosen: set[int]) -> int:
        return sum(len(pieces.ids) for pieces in self.read(chosen))

    def _of(self, piece: Piece) -> Pieces:
        if (found := self._pieces.get(piece)) is None:
            if len(self._pieces) >= _KEPT:
                self._pieces = {}
            found = self._pieces[piece] = self._vocabulary.of(piece.text)
        return found
