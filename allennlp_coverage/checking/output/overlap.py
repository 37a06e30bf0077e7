"""The words that a claim shares with its evidence, and those that it does not."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from allennlp_coverage.checking.output.keys import CheckedClaim
from allennlp_coverage.text.markdown import HIDDEN
from allennlp_coverage.text.sentences import Span
from allennlp_coverage.text.terms import is_content, stem, words_in


class Overlap(NamedTuple):
    # The claim's content words that its evidence has, and those that it lacks.
    covered: list[str]
    uncovered: list[str]
    # Where the covered ones stand in the evidence: a source's index, a start and an end.
    places: list[tuple[int, int, int]]
    # Where the uncovered ones stand in the text.
    gaps: list[Span]


def overlap_of(claim: CheckedClaim, text: str, sources: Sequence[str]) -> Overlap:
    """The `text` and the `sources` have their markup hidden."""
    marks = [Span(*cited["offsets"]) for cited in claim["citations"]]
    words = [
        (word, span)
        for word, span in _words(text, Span(*claim["offsets"]))
        if not any(mark.start <= span.start < mark.end for mark in marks)
    ]
    stems = {word: stem(word) for word, _ in words}
    wanted, found, places = set(stems.values()), set(), []
    for piece in claim["evidence"]:
        index = piece["source_index"]
        for word, span in _words(sources[index], Span(*piece["offsets"])):
            if stem(word) in wanted:
                found.add(stem(word))
                places.append((index, span.start, span.end))
    covered = [word for word in stems if stems[word] in found]
    uncovered = [word for word in stems if stems[word] not in found]
    gaps = [span for word, span in words if stems[word] not in found]
    return Overlap(covered, uncovered, places, gaps)


def _words(shown: str, within: Span) -> Iterator[tuple[str, Span]]:
    """A word goes on across hidden characters, and a key such as `unit_price` is two words."""
    places = [place for place in range(*within) if shown[place] != HIDDEN]
    said = within.of(shown).replace(HIDDEN, "").replace("_", " ")
    for (start, end), word in words_in(said):
        # What joins the parts of an emoji counts as a word, but has no letter.
        if is_content(stem(word)) and any(map(str.isalnum, word)):
            yield word, Span(places[start], places[end - 1] + 1)
