"""A report's parts, in plain text. Each format escapes all of it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Union

if TYPE_CHECKING:
    from allennlp_coverage.study.report.chart import Chart
    from allennlp_coverage.study.report.plot import Plot


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    # This many columns hold words, and the rest hold numbers.
    text_columns: int = 1


class Section(NamedTuple):
    title: str
    paragraphs: list[str]
    tables: list[Table]
    # What the page draws above the tables.
    figure: Union["Plot", "Chart", None] = None
    # Paragraphs below the tables.
    notes: Sequence[str] = ()


class Document(NamedTuple):
    title: str
    paragraphs: list[str]
    warnings: list[str]
    sections: list[Section]
