"""The parts of a set that are scored by themselves."""

from collections.abc import Iterator

from allennlp_coverage.common.notices import warn
from allennlp_coverage.scoring.metrics import NO_ANSWER
from allennlp_coverage.scoring.pairs import as_two_way
from allennlp_coverage.study.sets import QA, Example, ExampleSet
from allennlp_coverage.text.sentences import plain_words, share_within

# By the share of the hypothesis's words that the premise has. A bound belongs to the bin above it.
OVERLAP_BINS = ("0 to 19%", "20 to 39%", "40 to 59%", "60 to 79%", "80 to 99%", "100%")
# The bins by the number of words in both texts, each under its lower bound.
_LENGTHS = {0: "under 15", 15: "15 to 29", 30: "30 to 59", 60: "60 to 149", 150: "150 or more"}
# The kinds of slices whose examples all have one label.
BY_LABEL = ("label", "heuristic and label")
MOST_SLICES = 50
# The order of the slices of a kind. Those of other kinds are sorted by name.
_ORDERS = {"length": tuple(_LENGTHS.values()), "coverage": OVERLAP_BINS}

# By the kind of slice and then by the slice's name, the indices of its examples.
Slices = dict[str, dict[str, list[int]]]


def slices_of(example_set: ExampleSet) -> Slices:
    """
    A set's slices of every kind that divides it.

    A ranked list is never divided. It goes to the slices of the example that stands for it.
    """
    lists = example_set.lists
    slices: Slices = {}
    for unit, index in enumerate(example_set.units):
        members = lists.rows[unit] if lists else [index]
        example = example_set.examples[index]
        for kind, name in _slices_with(example, example_set.task is QA, bool(lists)):
            slices.setdefault(kind, {}).setdefault(name, []).extend(members)

    kept: Slices = {}
    for kind, by_name in slices.items():
        if len(by_name) > MOST_SLICES:
            warn(f"In {example_set.name}, only the {MOST_SLICES} largest slices by {kind} count.")
        if len(by_name) > 1:
            kept[kind] = _largest_in_order(kind, by_name)
    return kept


def _largest_in_order(kind: str, by_name: dict[str, list[int]]) -> dict[str, list[int]]:
    """The largest slices of one kind, in the order that reports show them."""
    largest = sorted(by_name, key=lambda name: (-len(by_name[name]), name))[:MOST_SLICES]
    order = _ORDERS.get(kind) or sorted(largest)
    return {name: by_name[name] for name in order if name in largest}


def _slices_with(example: Example, is_qa: bool, is_ranked: bool) -> Iterator[tuple[str, str]]:
    """The kind and the name of each slice that has this example."""
    if is_qa:
        known, asked = example.texts["passage"], example.texts["question"]
        yield "label", "unanswerable" if example.gold == NO_ANSWER else "answerable"
    else:
        known, asked = example.texts["premise"], example.texts["hypothesis"]
        if not is_ranked:
            yield "label", example.gold

    known_words, asked_words = plain_words(known), plain_words(asked)
    length = len(known_words) + len(asked_words)
    yield "length", _LENGTHS[max(bound for bound in _LENGTHS if bound <= length)]
    fifths_covered = int(5 * share_within(asked_words, known_words))
    yield "coverage", OVERLAP_BINS[fifths_covered]
    for column, value in example.groups.items():
        yield f"column {column}", value
    if "heuristic" in example.groups and not is_qa:  # HANS's six figures.
        yield "heuristic and label", f"{example.groups['heuristic']}, {as_two_way(example.gold)}"
