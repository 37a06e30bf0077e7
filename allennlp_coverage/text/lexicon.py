"""Which relations of WordNet the words of one text have to those of another."""

import gzip
import json
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy

from allennlp_coverage.text.spelling import Memo, spelling

# Each says what a word is to a word of the other text: "poodle" is more specific than "dog".
RELATIONS = ("same_lemma", "synonym", "more_specific", "more_general", "antonym", "sibling")
_NUM_RELATIONS = len(RELATIONS)
_LEMMA, _SYNONYM, _SPECIFIC, _GENERAL, _ANTONYM, _SIBLING = range(_NUM_RELATIONS)

# For each relation, what the other word then is to this one.
_MIRRORED = (_LEMMA, _SYNONYM, _GENERAL, _SPECIFIC, _ANTONYM, _SIBLING)

Texts = Sequence[Sequence[str]]


class _Entry(NamedTuple):
    """What the lexicon knows of one word."""

    lemmas: tuple[str, ...]
    # Both hold keys. A key is `sense * _NUM_RELATIONS + relation`.
    wants: tuple[int, ...]
    offers: tuple[int, ...]


class Lexicon:
    """
    Finds the relations between the words of two texts.

    Each word *wants* some keys and *offers* some, where a key is a relation and one of WordNet's
    senses. A word has a relation to another if it wants a key that the other offers. For example,
    "poodle" wants (more_specific, S) for each sense S above its own, and "dog" offers
    (more_specific, S) for its own senses. So two texts are compared as two sets of keys, and never
    word by word.

    `packed` is what `wordnet.packed_wordnet` returns. Saved models depend on how it is read.
    """

    def __init__(self, packed: bytes) -> None:
        self.packed = packed
        self._tables = json.loads(gzip.decompress(packed))
        self._entries = Memo(self._entry, 2**16)

    def features(self, premises: Texts, hypotheses: Texts) -> list[numpy.ndarray]:
        """
        An array for the premises and one for the hypotheses, with 1 where a word has a relation.

        Shape of each: (num_rows, length, num_relations)
        """
        by_pair = map(self._related_cells, premises, hypotheses)
        premise_cells, hypothesis_cells = zip(*by_pair, strict=True)
        return [_as_array(premises, premise_cells), _as_array(hypotheses, hypothesis_cells)]

    def links(self, text: Sequence[str], other: Sequence[str]) -> list[dict[str, int]]:
        """For each word of `text`, maps its relations to the first places in `other` with them."""
        (of_text,), (of_other,) = self.features([text], [other])
        links: list[dict[str, int]] = [{} for _ in text]
        for place, relation in zip(*of_text.nonzero(), strict=True):
            for other_place, other_word in enumerate(other):
                takes_part = relation == _LEMMA or not of_other[other_place, _LEMMA]
                if takes_part and relation in self._relations_of(text[place], other_word):
                    links[place][RELATIONS[relation]] = other_place
                    break
        return links

    def _relations_of(self, word: str, other_word: str) -> list[int]:
        # In a text of one word, a cell's number is its relation's.
        cells, _ = self._related_cells([word], [other_word])
        return cells

    def _related_cells(
        self, premise: Sequence[str], hypothesis: Sequence[str]
    ) -> tuple[list[int], list[int]]:
        """
        For each text, the cells of its features that are 1, as `place * _NUM_RELATIONS + relation`.

        A word whose lemma both texts have is accounted for, and has no part in any other relation.
        """
        premise_entries = [self._entries[word] for word in premise]
        hypothesis_entries = [self._entries[word] for word in hypothesis]
        shared = _lemmas(premise_entries) & _lemmas(hypothesis_entries)
        premise_cells, premise_rest = _match_lemmas(premise_entries, shared)
        hypothesis_cells, hypothesis_rest = _match_lemmas(hypothesis_entries, shared)

        wanted = set[int]().union(*[entry.wants for _, entry in hypothesis_rest])
        met: set[int] = set()
        for first_cell, entry in premise_rest:
            if keys := wanted.intersection(entry.offers):
                met |= keys
                premise_cells += [first_cell + _MIRRORED[key % _NUM_RELATIONS] for key in keys]
        if met:
            for first_cell, entry in hypothesis_rest:
                keys = met.intersection(entry.wants)
                hypothesis_cells += [first_cell + key % _NUM_RELATIONS for key in keys]
        return premise_cells, hypothesis_cells

    def _entry(self, written: str) -> _Entry:
        word, tables = spelling(written), self._tables
        if word in tables["ignored"]:
            return _Entry(lemmas=(word,), wants=(), offers=())
        lemmas = {word}
        senses: set[int] = set()
        # Those of the senses that can have siblings.
        classed_senses: set[int] = set()
        for part_of_speech in tables["parts"]:
            for lemma in _lemmas_of(word, part_of_speech):
                lemmas.add(lemma)
                senses.update(part_of_speech["senses"][lemma])
                if part_of_speech["has_classes"]:
                    classed_senses.update(part_of_speech["senses"][lemma])

        ancestors = _ancestors(senses, tables["parents"])
        classes = [parent for sense in classed_senses for parent in tables["parents"][sense]]
        opposites = [opposite for sense in senses for opposite in tables["opposites"][sense]]
        wants = {
            _SYNONYM: senses,
            _SPECIFIC: ancestors,
            _GENERAL: senses,
            _ANTONYM: opposites,
            _SIBLING: classes,
        }
        offers = {
            _SYNONYM: senses,
            _SPECIFIC: senses,
            _GENERAL: ancestors,
            _ANTONYM: senses,
            _SIBLING: classes,
        }
        return _Entry(tuple(lemmas), _keys(wants), _keys(offers))


def _lemmas_of(word: str, part_of_speech: Mapping[str, Any]) -> set[str]:
    """The lemmas that the word may be a form of, in this part of speech."""
    regular = [
        word.removesuffix(ending) + replacement
        for ending, replacement in part_of_speech["endings"]
        if word.endswith(ending)
    ]
    candidates = {word, *part_of_speech["irregular"].get(word, regular)}
    return part_of_speech["senses"].keys() & candidates


def _ancestors(senses: set[int], parents: Sequence[Sequence[int]]) -> set[int]:
    ancestors: set[int] = set()
    level = senses
    while level:
        level = {parent for sense in level for parent in parents[sense]} - ancestors
        ancestors |= level
    return ancestors


def _keys(senses_by_relation: Mapping[int, Iterable[int]]) -> tuple[int, ...]:
    return tuple(
        sense * _NUM_RELATIONS + relation
        for relation, senses in senses_by_relation.items()
        for sense in senses
    )


def _lemmas(entries: list[_Entry]) -> set[str]:
    return {lemma for entry in entries for lemma in entry.lemmas}


def _match_lemmas(
    entries: list[_Entry], shared: set[str]
) -> tuple[list[int], list[tuple[int, _Entry]]]:
    """The cells for `same_lemma`, and the other words that WordNet has, with their first cells."""
    cells, rest = [], []
    for place, entry in enumerate(entries):
        if not shared.isdisjoint(entry.lemmas):
            cells.append(place * _NUM_RELATIONS + _LEMMA)
        elif entry.wants:
            rest.append((place * _NUM_RELATIONS, entry))
    return cells, rest


def _as_array(texts: Texts, cells_by_text: Sequence[list[int]]) -> numpy.ndarray:
    """An array with 1 in these cells. Shape: (num_texts, length, num_relations)"""
    length = max(map(len, texts))
    flat = numpy.zeros((len(texts), length * _NUM_RELATIONS), numpy.float32)
    rows = numpy.arange(len(cells_by_text)).repeat(list(map(len, cells_by_text)))
    columns = numpy.fromiter(chain.from_iterable(cells_by_text), int)
    flat[rows, columns] = 1
    array = flat.reshape(len(texts), -1, _NUM_RELATIONS)
    # Synonyms share a parent too, but do not count as siblings.
    array[array[:, :, _SYNONYM] == 1, _SIBLING] = 0
    return array
