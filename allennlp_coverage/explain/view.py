"""What an explanation shows, in plain values. Each format escapes all of its text."""

from typing import NamedTuple, Optional

# The least coverage at which a word counts as covered. The `fixed` scaling maps it to 0.
COVERED = 0.8

LEGEND = (
    "A word's coverage is its best similarity to a word of the other text, as a share of what an "
    f"exact copy would score. Below {COVERED} it counts as uncovered."
)
USED = "The model was given this coverage, which need not be the cause of its answer."
NOT_USED = "The model did not use this coverage. It is shown as an aid to reading."
NOT_SHOWN = "This model has no coverage, so its words are not shaded."


class Word(NamedTuple):
    """A word of either text, with what is shown about it."""

    text: str
    # From 0 to 1. None if the model does not cover this text.
    coverage: Optional[float] = None
    # The position in the other text of the word that gives that coverage.
    covered_by: Optional[int] = None
    # The model's features before scaling, such as "value 0.93, same_word 0".
    features: str = ""
    in_answer: bool = False
    # What typed coverage has found, such as "an antonym of hot".
    relation: str = ""

    @property
    def is_uncovered(self) -> bool:
        return self.coverage is not None and self.coverage < COVERED


class Side(NamedTuple):
    """One of the two texts, with its name, such as "premise"."""

    name: str
    words: list[Word]


class Panel(NamedTuple):
    """What one model made of one example."""

    model: str
    answer: str
    probability: Optional[float]
    # The labels that lost, with their probabilities.
    others: dict[str, float]
    # In question answering, the passage and the question.
    premise: Side
    hypothesis: Side
    # `matrix[j][i]` is how well the premise's word j covers the hypothesis's word i.
    matrix: dict[int, list[float]]
    note: str

    @property
    def verdict(self) -> str:
        """The probabilities in words, such as "probability 0.90, neutral 0.10"."""
        parts = [f"{label} {probability:.2f}" for label, probability in self.others.items()]
        if self.probability is not None:
            parts.insert(0, f"probability {self.probability:.2f}")
        return ", ".join(parts)


class Example(NamedTuple):
    """A row of the input, with a panel for each model."""

    title: str
    gold: str
    panels: list[Panel]
    disagree: bool


class View(NamedTuple):
    """All that an explanation shows, for the terminal and the page alike."""

    summary: str
    examples: list[Example]
