"""The parts of a set that are scored by themselves."""

from collections import Counter
from collections.abc import Iterator

from allennlp_coverage.common.notices import warn
from allennlp_coverage.scoring.metrics import NO_ANSWER
from allennlp_coverage.scoring.pairs import as_two_way
from allennlp_coverage.study.sets import QA, Example, ExampleSet
from allennlp_coverage.text.sentences import plain_words, share_within

# By the share of the hypothesis's words that the premise has. A bound belongs to the bin above it.
OVERLAP_BINS = ("0 to 19%", "20 to 39%", "40 to 59%", "60 to 79%", "80 to 99%", "100%")
# By the words of both texts.
_LENGTHS = {0: "under 15", 15: "15 to 29", 30: "30 to 59", 60: "60 to 149", 150: "150 or more"}
BY_LABEL = ("label", "heuristic and label")
MOST_SLICES = 50

# By the way to slice and then by the slice's name, the indices of its examples.
Slices = dict[str, dict[str, list[int]]]


def slices_of(example_set: ExampleSet) -> Slices:
    """A ranked list stays whole, and goes where its first right answer by text belongs."""
    examples, found = example_set.examples, Slices()
    units = [(row, [row]) for row in range(len(examples))]
    if lists := example_set.lists:
        units = list(zip(example_set.shown, lists.rows, strict=True))
    for shown, rows in units:
        for kind, name in _names(examples[shown], example_set.task is QA, bool(lists)):
            found.setdefault(kind, {}).setdefault(name, []).extend(rows)
    order = {"length": [*_LENGTHS.values()].index, "coverage": OVERLAP_BINS.index}
    for kind, own in found.items():
        if len(own) > MOST_SLICES:
            warn(f"In {example_set.name}, only the {MOST_SLICES} largest slices by {kind} count.")
        kept = Counter({name: len(own[name]) for name in sorted(own)}).most_common(MOST_SLICES)
        found[kind] = {name: own[name] for name in sorted(dict(kept), key=order.get(kind, str))}
    return {kind: own for kind, own in found.items() if len(own) > 1}


def _names(example: Example, is_qa: bool, is_ranked: bool) -> Iterator[tuple[str, str]]:
    known, asked = map(plain_words, [*example.texts.values()][:: -1 if is_qa else 1])
    if is_qa:
        yield "label", "unanswerable" if example.gold == NO_ANSWER else "answerable"
    elif not is_ranked:
        yield "label", example.gold
    yield "length", _LENGTHS[max(n for n in _LENGTHS if n <= len(known) + len(asked))]
    yield "coverage", OVERLAP_BINS[int(5 * share_within(asked, known))]
    yield from ((f"column {name}", value) for name, value in example.groups.items())
    if "heuristic" in example.groups and not is_qa:  # HANS's six figures.
        yield "heuristic and label", f"{example.groups['heuristic']}, {as_two_way(example.gold)}"
