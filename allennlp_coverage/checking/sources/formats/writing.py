"""Text and tables written as Markdown, so that they are read back as they were."""

import regex

from allennlp_coverage.checking.sources.merged_cells import Grid, lacks_header, plain_rows
from allennlp_coverage.checking.sources.records import NO_CELL, Cell

# An underscore within a word, and a lone "<" or "&", mean nothing in Markdown.
_MARKUP = regex.compile(r"[\\*`]|~(?=~)|(?<![^\W_])_|<(?=[/!a-zA-Z])|&(?=#?\w+;)")


def escaped(text: str) -> str:
    """The text with a backslash before each character that Markdown would take for markup."""
    return _MARKUP.sub(r"\\\g<0>", text)


def written_cell(markdown: str) -> Cell:
    """A cell with this Markdown on one line. It has no place until its table is written."""
    return Cell(NO_CELL.span, " ".join(markdown.split()))


def markdown_table(grid: Grid) -> str:
    """
    The grid as a table in Markdown, which its cells must be in already.

    Columns without any text are left out, and a single column becomes paragraphs.
    """
    all_columns = zip(*grid, strict=True)
    columns = [column for column in all_columns if any(merged.cell.text for merged in column)]
    grid = [list(row) for row in zip(*columns, strict=True)]
    rows = [[cell.shown.replace("|", r"\|") for cell in row] for row in plain_rows(grid)]
    while rows and not any(rows[0]):
        del rows[0]
    if len(columns) < 2:
        return "\n\n".join(row[0] for row in rows if row[0])
    if lacks_header(grid):
        rows.insert(0, [""] * len(columns))
    rows.insert(1, ["---"] * len(columns))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
