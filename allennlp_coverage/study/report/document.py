"""A report's parts, in plain text. Each format escapes all of it."""

from typing import NamedTuple


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    # This many columns hold words, and the rest hold numbers.
    text_columns: int = 1


class Section(NamedTuple):
    title: str
    paragraphs: list[str]
    tables: list[Table]
    # Whether the page draws the differences here.
    has_plot: bool = False


class Document(NamedTuple):
    title: str
    paragraphs: list[str]
    warnings: list[str]
    sections: list[Section]
