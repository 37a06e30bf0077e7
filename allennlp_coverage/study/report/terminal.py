"""What the command prints when a study ends."""

from pathlib import Path

from allennlp_coverage.common.display import visible, visible_lines
from allennlp_coverage.study.report import contents
from allennlp_coverage.study.report.tables import Table
from allennlp_coverage.study.results_format import StudyResults


def summary(results: StudyResults, root: Path) -> str:
    section = contents.answer(results)
    blocks = [*map(_aligned, section.tables), *section.notes]
    blocks += contents.warnings(results, root)
    blocks.append(f"Reports: {root / 'report.html'}, report.md, table.tex and results.json")
    return visible_lines("\n\n".join(blocks))


def _aligned(table: Table) -> str:
    rows = [list(map(visible, row)) for row in (table.header, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if index < table.text_columns else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )
