"""True texts that become unsupported, because their source loses a sentence which they rest on."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import Optional

from more_itertools import always_iterable

from allennlp_coverage.checking.scorers.trained.targets import NEUTRAL
from allennlp_coverage.text.sentences import Span, sentences
from allennlp_coverage.text.terms import Terms, is_number, words_in
from checkers.answers import Row

# A claim rests on a sentence that alone has so many of its content words, or one of its numbers.
_LEAST_LOST = 2
# In characters. Lost words that stand so close are one span.
_NEAR = 20


def without_evidence(row: Row, draw: random.Random) -> Optional[Row]:
    """
    A true `row` made unsupported, by removing a sentence that it needs from its source.

    The result is None if no sentence is surely needed, or if the source is no prose.
    """
    passages: list[str] = list(always_iterable(row["source"]))
    if any("|" in each or "{" in each for each in passages):
        return None
    places = [(n, span) for n, passage in enumerate(passages) for span in sentences(passage)]
    terms = [Terms().content_of(span.of(passages[n])) for n, span in places]
    counts = Counter(term for own in terms for term in own)
    counts.update(Terms().content_of(row.get("question") or ""))
    ways = []
    for place, own in zip(places, terms, strict=True):
        if spans := _lost_spans(row["text"], {term for term in own if counts[term] == 1}):
            ways.append((place, spans))
    if not ways or len(places) < 2:
        return None
    (number, (start, end)), spans = draw.choice(ways)
    passages[number] = passages[number][:start] + passages[number][end:].lstrip(" ")
    return row | {
        "source": [each for each in passages if each.strip()],
        "label": "unsupported",
        "spans": [list(span) for span in spans],
        "parts": [*(row.get("parts") or ()), *([*span, NEUTRAL] for span in spans)],
    }


def _lost_spans(text: str, lost: set[str]) -> list[Span]:
    """
    The stretches of a `text` that have the `lost` terms.

    There are none if some claim loses so little that it might still be supported.
    """
    stem = Terms().stem
    words = [(span, stem(word)) for span, word in words_in(text) if stem(word) in lost]
    found = []
    for claim in sentences(text):
        own = [(span, term) for span, term in words if claim.start <= span.start < claim.end]
        terms = {term for _, term in own}
        if 0 < len(terms) < _LEAST_LOST and not any(map(is_number, terms)):
            return []
        found += _joined([span for span, _ in own])
    return found


def _joined(spans: Sequence[Span]) -> list[Span]:
    found: list[Span] = []
    for start, end in spans:
        if found and start - found[-1].end <= _NEAR:
            found[-1] = Span(found[-1].start, end)
        else:
            found.append(Span(start, end))
    return found
