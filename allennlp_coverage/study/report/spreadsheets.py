"""The CSV files: every table's figures, and the examples that changed."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from allennlp_coverage.common.files import whole_file
from allennlp_coverage.study.changes import changes
from allennlp_coverage.study.report.tables import Document, Figure
from allennlp_coverage.study.results import Results

_PARTS = ("Value", "Deviation", "Low", "High")


def write(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """With a byte-order mark, without which Excel guesses the encoding."""
    with whole_file(path) as file:
        text = io.TextIOWrapper(file, "utf-8-sig", "backslashreplace", newline="")
        csv.writer(text).writerows(map(_as_text, row) for row in rows)
        text.detach()


def _as_text(value: object) -> object:
    """A spreadsheet would run a text that starts like a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def figures(document: Document) -> Iterator[Sequence[object]]:
    """A row for each figure, with the words of its row under their own headings."""
    tables = [
        (section.title, table)
        for section in document.sections
        for table in section.tables
        if table.text_columns < len(table.header)
    ]
    keys = [*{name: None for _, t in tables for name in t.header[: t.text_columns] if name}]
    yield ["Section", "Table", *keys, "Column", *_PARTS, "Marks"]
    for section, table in tables:
        for row in table.rows:
            cells = list(zip(table.header, row, strict=True))
            words = dict(cells[: table.text_columns])
            for column, cell in cells[table.text_columns :]:
                if isinstance(cell, Figure):
                    numbers = (cell.numbers.get(part.lower()) for part in _PARTS)
                    yield [
                        section,
                        table.title,
                        *map(words.get, keys),
                        column,
                        *numbers,
                        cell.marks,
                    ]


def changed_rows(results: Results) -> Iterator[Sequence[object]]:
    texts = results.study.dev.examples[0].texts
    yield [
        *("variant", "baseline", "set", "change", "id", "place", *texts, "gold"),
        *("baseline_answer", "variant_answer", "baseline_share_right", "variant_share_right"),
    ]
    for variant, own, baseline in results.compared():
        for each in changes(own, baseline):
            names = variant.name, variant.baseline, own.example_set.name
            id = each.id if isinstance(each.id, (int, float, type(None))) else str(each.id)
            yield [
                *names,
                each.kind,
                id,
                each.where,
                *each.texts,
                each.gold,
                *each.answers,
                *each.shares,
            ]
