"""The words that a claim shares with its evidence, and those that it does not."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from allennlp_coverage.checking.output.keys import CheckedClaim
from allennlp_coverage.text.languages import ENGLISH, language_of
from allennlp_coverage.text.markdown import HIDDEN
from allennlp_coverage.text.sentences import Span
from allennlp_coverage.text.terms import Terms, is_content, words_in


class Overlap(NamedTuple):
    """A claim's content words, divided by whether its evidence has a word with the same stem."""

    covered: list[str]
    uncovered: list[str]
    # Where the covered words stand in the evidence: a source's index, a start and an end.
    places: list[tuple[int, int, int]]
    # Where the uncovered words stand in the checked text.
    gaps: list[Span]


def overlap_of(claim: CheckedClaim, text: str, sources: Sequence[str]) -> Overlap:
    """
    Compares a claim's words with those of its evidence. Its citation marks are left out.

    `text` is the whole checked text. In it and in the `sources`, markup is replaced by `HIDDEN`.
    """
    terms = Terms(language_of(text) or ENGLISH)
    stem = terms.stem
    marks = [Span(*cited["offsets"]) for cited in claim["citations"]]
    words = [
        (word, span)
        for word, span in _content_words(text, Span(*claim["offsets"]), terms)
        if not any(mark.start <= span.start < mark.end for mark in marks)
    ]
    stems = {word: stem(word) for word, _ in words}
    claim_stems = set(stems.values())

    shared_stems = set()
    places = []
    for passage in claim["evidence"]:
        index = passage["source_index"]
        for word, span in _content_words(sources[index], Span(*passage["offsets"]), terms):
            if stem(word) in claim_stems:
                shared_stems.add(stem(word))
                places.append((index, span.start, span.end))

    return Overlap(
        covered=[word for word in stems if stems[word] in shared_stems],
        uncovered=[word for word in stems if stems[word] not in shared_stems],
        places=places,
        gaps=[span for word, span in words if stems[word] not in shared_stems],
    )


def _content_words(text: str, within: Span, terms: Terms) -> Iterator[tuple[str, Span]]:
    """
    The content words in a part of a text, each with its place in the whole text.

    A word goes on across hidden characters, and a key such as `unit_price` is two words.
    """
    visible_text = within.of(text).replace(HIDDEN, "").replace("_", " ")
    # For each character of `visible_text`, its place in `text`.
    places = [place for place in range(within.start, within.end) if text[place] != HIDDEN]
    for (start, end), word in words_in(visible_text):
        # What joins the parts of an emoji counts as a word, but has no letter or digit.
        if is_content(terms.stem(word)) and any(map(str.isalnum, word)):
            yield word, Span(places[start], places[end - 1] + 1)
