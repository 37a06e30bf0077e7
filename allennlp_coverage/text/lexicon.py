"""Which relations of WordNet the words of one text have to those of another."""

import gzip
import json
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy

from allennlp_coverage.text.spelling import Memo, spelling

# Each says what a word is to a word of the other text: "poodle" is more specific than "dog".
RELATIONS = ("same_lemma", "synonym", "more_specific", "more_general", "antonym", "sibling")
_LEMMA, _SYNONYM, _SPECIFIC, _GENERAL, _ANTONYM, _SIBLING = range(len(RELATIONS))

# What the other word then is to this one.
_MIRRORED = (_LEMMA, _SYNONYM, _GENERAL, _SPECIFIC, _ANTONYM, _SIBLING)
_COUNT = len(RELATIONS)

Texts = Sequence[Sequence[str]]


class _Entry(NamedTuple):
    lemmas: tuple[str, ...]
    # A key is a sense's number and a relation's in one integer.
    wants: tuple[int, ...]
    offers: tuple[int, ...]


class Lexicon:
    """
    A word has a relation to another if it *wants* a key of that relation which the other *offers*.
    So a text is compared with all that the other offers at once, and never word by word.

    `packed` is what `wordnet.packed_wordnet` returns. Saved models depend on how it is read.
    """

    def __init__(self, packed: bytes) -> None:
        self.packed = packed
        self._tables = json.loads(gzip.decompress(packed))
        self._entries = Memo(self._entry, 2**16)

    def features(self, premises: Texts, hypotheses: Texts) -> list[numpy.ndarray]:
        """For each side, 1 where a word has a relation. Shape: (num_rows, length, num_relations)"""
        found, arrays = map(self._relations, premises, hypotheses), []
        for texts, rows in zip((premises, hypotheses), zip(*found, strict=True), strict=True):
            flat = numpy.zeros((len(texts), max(map(len, texts)) * _COUNT), numpy.float32)
            numbers = numpy.arange(len(rows)).repeat(list(map(len, rows)))
            flat[numbers, numpy.fromiter(chain.from_iterable(rows), int)] = 1
            arrays.append(array := flat.reshape(len(texts), -1, _COUNT))
            array[:, :, _SIBLING] *= 1 - array[:, :, _SYNONYM]  # Synonyms have one parent too.
        return arrays

    def links(self, text: Sequence[str], other: Sequence[str]) -> list[dict[str, int]]:
        """For each word, its relations, each with the place of the first word that gives it."""
        (own,), (theirs,) = self.features([text], [other])
        links: list[dict[str, int]] = [{} for _ in text]
        for place, relation in zip(*own.nonzero(), strict=True):
            links[place][RELATIONS[relation]] = next(
                at
                for at, word in enumerate(other)
                if (relation == _LEMMA or not theirs[at, _LEMMA])
                and relation in self._relations([text[place]], [word])[0]
            )
        return links

    def _relations(self, premise: Sequence[str], hypothesis: Sequence[str]) -> list[list[int]]:
        """
        For each text, the places in its flattened features that are 1. A word whose lemma the other
        text has is accounted for, and has no part in any other relation.
        """
        entries = [[self._entries[word] for word in text] for text in (premise, hypothesis)]
        lemmas = [{lemma for entry in text for lemma in entry.lemmas} for text in entries]
        is_free = (lemmas[0] & lemmas[1]).isdisjoint
        found: list[list[int]] = [[], []]
        free: list[list[tuple[int, _Entry]]] = [[], []]
        for text, own, words in zip(entries, found, free, strict=True):
            for place, entry in enumerate(text):
                if not is_free(entry.lemmas):
                    own.append(place * _COUNT + _LEMMA)
                elif entry.wants:
                    words.append((place * _COUNT, entry))
        wanted, met = set[int]().union(*[entry.wants for _, entry in free[1]]), set[int]()
        for start, entry in free[0]:
            if keys := wanted.intersection(entry.offers):
                met |= keys
                found[0] += [start + _MIRRORED[key % _COUNT] for key in keys]
        for start, entry in free[1] if met else ():
            found[1] += [start + key % _COUNT for key in met.intersection(entry.wants)]
        return found

    def _entry(self, written: str) -> _Entry:
        word, tables = spelling(written), self._tables
        lemmas, senses, classed = {word}, set[int](), set[int]()
        for part in tables["parts"] if word not in tables["ignored"] else ():
            stripped = [word.removesuffix(a) + b for a, b in part["endings"] if word.endswith(a)]
            for lemma in part["senses"].keys() & {word, *part["irregular"].get(word, stripped)}:
                lemmas.add(lemma)
                senses.update(part["senses"][lemma])
                classed.update(part["senses"][lemma] if part["has_classes"] else ())

        parents, above, level = tables["parents"], set[int](), senses
        while level := {parent for sense in level for parent in parents[sense]} - above:
            above |= level
        classes = [parent for sense in classed for parent in parents[sense]]
        opposites = [each for sense in senses for each in tables["opposites"][sense]]
        # In the order of `RELATIONS`, from synonyms on.
        sides = (
            (senses, above, senses, opposites, classes),
            (senses, senses, above, senses, classes),
        )
        wants, offers = (
            [sense * _COUNT + kind for kind, own in enumerate(side, _SYNONYM) for sense in own]
            for side in sides
        )
        return _Entry(tuple(lemmas), tuple(wants), tuple(offers))
