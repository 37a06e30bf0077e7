"""
Writes the demo's three NLI files beside this script, or into the folder given.

The pairs are model-labelled: a language model wrote these rules, and no person checked a label.
The test file uses only people, animals, things and colours that the other two never mention.
"""

import random
import sys
from pathlib import Path
from typing import NamedTuple


class Words(NamedTuple):
    subjects: list[str]
    things: list[str]
    colours: list[str]


FAMILIAR = Words(
    "baker farmer teacher doctor child dog sailor painter nurse monkey student clown".split(),
    "ball box hat basket chair kite ladder bucket blanket bottle cart rope".split(),
    "red blue green yellow black white brown grey".split(),
)
NEW = Words(
    "pilot dancer plumber goat tourist judge".split(),
    "lantern drum suitcase pillow barrel flag".split(),
    "purple pink silver golden".split(),
)
VERBS = "carries holds drops pushes finds lifts".split()
PLACES = ["in the park", "on the beach", "at the market", "near the river", "by the station"]
REASONS = ["for a friend", "before lunch", "to win a bet", "every morning", "after a long day"]


def make_pair(rng: random.Random, words: Words) -> tuple[str, str, str, str]:
    """A premise, a hypothesis, the label, and the kind of change between them."""
    subject, verb, thing = rng.choice(words.subjects), rng.choice(VERBS), rng.choice(words.things)
    colour, other_colour = rng.sample(words.colours, 2)
    place, other_place = rng.sample(PLACES, 2)
    action = f"The {subject} {verb} the"
    hypothesis, label, change = rng.choice(
        [
            (f"{action} {colour} {thing}.", "entailment", "colour"),
            (f"{action} {other_colour} {thing}.", "contradiction", "colour"),
            (f"{action} {thing} {place}.", "entailment", "place"),
            (f"{action} {thing} {other_place}.", "contradiction", "place"),
            (f"{action} {thing} {rng.choice(REASONS)}.", "neutral", "detail"),
            (f"{action} {colour} {thing} {rng.choice(REASONS)}.", "neutral", "detail"),
        ]
    )
    return f"{action} {colour} {thing} {place}.", hypothesis, label, change


def main(folder: Path) -> None:
    rng = random.Random(1)
    premises = set()
    for name, words, size in (("train", FAMILIAR, 450), ("dev", FAMILIAR, 90), ("test", NEW, 90)):
        lines = ["premise\thypothesis\tlabel\tcategory"]
        while len(lines) <= size:
            pair = make_pair(rng, words)
            if pair[0] not in premises:
                premises.add(pair[0])
                lines.append("\t".join(pair))
        (folder / f"nli_{name}.tsv").write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
