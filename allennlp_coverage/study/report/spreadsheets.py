"""The CSV files: every table's figures, and the examples that changed."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from more_itertools import flatten

from allennlp_coverage.common.files import whole_file
from allennlp_coverage.study.changes import changes
from allennlp_coverage.study.report.document import Document, Figure
from allennlp_coverage.study.results import Results

_PARTS = ("Value", "Deviation", "Low", "High")


def write(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """
    Writes the `rows` to a CSV file at `path`.

    It has a byte-order mark, without which Excel guesses the encoding.
    """
    with whole_file(path) as file:
        text = io.TextIOWrapper(file, "utf-8-sig", "backslashreplace", newline="")
        csv.writer(text).writerows(map(_as_text, row) for row in rows)
        text.detach()


def _as_text(value: object) -> object:
    """Puts an apostrophe before a text that a spreadsheet would run as a formula."""
    if not isinstance(value, str):
        return value
    text = value.replace("\0", r"\x00")  # Python 3.10 cannot write this character to a CSV file.
    is_formula = text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if is_formula else text


def figures(document: Document) -> Iterator[Sequence[object]]:
    """The rows of tables.csv: one for each figure, with the words that stand in its row."""
    with_figures = [
        (section.title, table)
        for section in document.sections
        for table in section.tables
        if table.text_columns < len(table.header)
    ]
    # Every heading of a column of words, such as "Set" or "Variant", becomes a column here.
    text_headers = (table.header[: table.text_columns] for _, table in with_figures)
    headings = [heading for heading in dict.fromkeys(flatten(text_headers)) if heading]
    yield ["Section", "Table", *headings, "Column", *_PARTS, "Marks"]
    for section, table in with_figures:
        for row in table.rows:
            cells = list(zip(table.header, row, strict=True))
            by_heading = dict(cells[: table.text_columns])
            words = [by_heading.get(heading) for heading in headings]
            for column, cell in cells[table.text_columns :]:
                if isinstance(cell, Figure):
                    numbers = [cell.numbers.get(part.lower()) for part in _PARTS]
                    yield [section, table.title, *words, column, *numbers, cell.marks]


def changed_rows(results: Results) -> Iterator[Sequence[object]]:
    """The rows of changed_rows.csv: one for each example that a variant mends or breaks."""
    text_names = results.study.dev.examples[0].texts
    yield [
        *("variant", "baseline", "set", "change", "id", "place", *text_names, "gold"),
        *("baseline_answer", "variant_answer", "baseline_share_right", "variant_share_right"),
    ]
    for variant in results.study.variants:
        for set_name, pair in results.compared(variant).items():
            for change in changes(pair.scores, pair.baseline):
                yield [
                    variant.name,
                    variant.baseline,
                    set_name,
                    change.kind,
                    _id_cell(change.id),
                    change.where,
                    *change.texts,
                    change.gold,
                    *change.answers,
                    *change.shares,
                ]


def _id_cell(value: object) -> object:
    """An id as a number or as text. Text is then guarded against being run as a formula."""
    if value is None or isinstance(value, (int, float)):
        return value
    return str(value)
