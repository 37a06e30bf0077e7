"""
Writes the demo's NLI and QA files beside this script, or into the folder given.

The rows are model-labelled: a language model wrote these rules, and no person checked a label.
The test files use only people, animals, things and colours that the others never mention.
"""

import json
import random
import sys
from pathlib import Path
from typing import Any, NamedTuple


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


def make_question(rng: random.Random, words: Words) -> dict[str, Any]:
    """A passage of three sentences and a question on one, laid out as Hugging Face exports them."""
    pools = (words.subjects, VERBS, words.colours, words.things, PLACES)
    facts = list(zip(*(rng.sample(pool, 3) for pool in pools), strict=True))
    passage = " ".join("The {} {} the {} {} {}.".format(*fact) for fact in facts)
    subject, verb, colour, thing, place = rng.choice(facts)
    question, answer = rng.choice(
        [
            (f"Who {verb} the {thing}?", f"The {subject}"),
            (f"What does the {subject} have?", f"the {colour} {thing}"),
            (f"Where is the {subject}?", place),
        ]
    )
    answers = {"text": [answer], "answer_start": [passage.index(answer)]}
    return {"context": passage, "question": question, "answers": answers}


def write_qa(folder: Path) -> None:
    rng = random.Random(1)
    for name, words, size in (("train", FAMILIAR, 300), ("dev", FAMILIAR, 60), ("test", NEW, 60)):
        lines = [json.dumps(make_question(rng, words)) + "\n" for _ in range(size)]
        (folder / f"qa_{name}.jsonl").write_text("".join(lines), encoding="utf-8")


def write_nli(folder: Path) -> None:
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
    for write in (write_nli, write_qa):
        write(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
