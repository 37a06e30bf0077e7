"""What an explanation shows, in plain values. Each format escapes all of its text."""

from typing import NamedTuple, Optional

# A word counts as covered from here on. It is also where `fixed` scaling changes sign.
COVERED = 0.8

LEGEND = (
    "A word's coverage is its best similarity to a word of the other text, as a share of what an "
    f"exact copy would score. Below {COVERED} it counts as uncovered."
)
USED = "The model was given this coverage, which need not be the cause of its answer."
NOT_USED = "The model did not use this coverage. It is shown as an aid to reading."
NOT_SHOWN = "This model has no coverage, so its words are not shaded."


class Word(NamedTuple):
    text: str
    # From 0 to 1, and the position of the word that gives it. None where the text is not covered.
    coverage: Optional[float] = None
    covered_by: Optional[int] = None
    # The model's features before scaling, in words.
    features: str = ""
    in_answer: bool = False
    # With typed coverage, such as "an antonym of hot".
    relation: str = ""

    @property
    def is_uncovered(self) -> bool:
        return self.coverage is not None and self.coverage < COVERED


class Side(NamedTuple):
    name: str
    words: list[Word]


class Panel(NamedTuple):
    """One model's reading of one example."""

    model: str
    answer: str
    probability: Optional[float]
    # The labels that lost, with their probabilities.
    others: dict[str, float]
    # In question answering, the passage and the question.
    premise: Side
    hypothesis: Side
    # By a premise word's position, how well it covers each word of the hypothesis.
    matrix: dict[int, list[float]]
    note: str

    @property
    def verdict(self) -> str:
        chances = [] if self.probability is None else [f"probability {self.probability:.2f}"]
        return ", ".join(chances + [f"{name} {value:.2f}" for name, value in self.others.items()])


class Example(NamedTuple):
    title: str
    gold: str
    panels: list[Panel]
    disagree: bool


class View(NamedTuple):
    summary: str
    examples: list[Example]
