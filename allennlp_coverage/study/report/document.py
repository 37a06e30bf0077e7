"""The parts of a report, which the page, Markdown, LaTeX and CSV each set in their own way."""

from collections.abc import Sequence
from typing import NamedTuple, Optional


class Figure(str):
    """A table cell's text, which also keeps the numbers that it shows, for tables.csv."""

    # By name: `value`, and perhaps `deviation`, or `low` and `high`.
    numbers: dict[str, Optional[float]]
    # The marks of its footnotes, one character each.
    marks: str

    @classmethod
    def of(cls, text: str, marks: str = "", **numbers: Optional[float]) -> "Figure":
        """
        A cell with this `text` and these footnote `marks`, which keeps the `numbers` behind it.
        """
        figure = cls(" ".join([text, *marks]))
        figure.marks = marks
        figure.numbers = {
            name: round(number, 6) for name, number in numbers.items() if number is not None
        }
        return figure


class Table(NamedTuple):
    """A table of a report, whose cells are already written out."""

    header: list[str]
    rows: list[list[str]]
    # This many columns hold words, and the rest hold numbers.
    text_columns: int = 1
    title: str = ""

    @property
    def alignments(self) -> list[str]:
        """For each column, "left" or "right"."""
        return ["left" if n < self.text_columns else "right" for n in range(len(self.header))]


class Chart(NamedTuple):
    """A chart of the page. Each panel is an SVG that fits a phone."""

    panels: list[str]
    caption: str


class Section(NamedTuple):
    """A part of a report under one heading."""

    title: str
    paragraphs: list[str]
    tables: list[Table]
    # The page has it above the tables.
    chart: Optional[Chart] = None
    # Paragraphs below the tables.
    notes: Sequence[str] = ()


class Document(NamedTuple):
    """A whole report."""

    title: str
    paragraphs: list[str]
    warnings: list[str]
    sections: list[Section]
    # What the report opens with.
    conclusion: Sequence[str] = ()
