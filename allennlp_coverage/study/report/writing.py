"""A study's four reports, and what the command prints when it ends."""

import json
from pathlib import Path

from allennlp.common import JsonDict
from tabulate import tabulate

from allennlp_coverage.common.display import templates, visible, visible_lines
from allennlp_coverage.common.files import write_whole
from allennlp_coverage.study.report import contents, latex, markdown
from allennlp_coverage.study.results import Results

REPORTS = ("results.json", "report.md", "table.tex", "report.html")


def write_reports(results: Results, failures: list[JsonDict]) -> JsonDict:
    """Returns the content of results.json. The page has no script and nothing to fetch."""
    content = results.as_json(failures)
    document = contents.contents(content, contents.gains_and_losses(results))
    texts = (
        json.dumps(content, indent=1) + "\n",
        markdown.render(document),
        latex.render(content),
        templates(__package__).get_template("report.html").render(document=document),
    )
    for name, text in zip(REPORTS, texts, strict=True):
        write_whole(results.folder.root / name, text)
    return content


def summary(results: JsonDict, root: Path) -> str:
    section = contents.answer(results)
    (table,) = section.tables
    header, *rows = (list(map(visible, row)) for row in (table.header, *table.rows))
    aligned = tabulate(rows, header, "plain", disable_numparse=True, colalign=table.alignments)
    reports = f"Reports: {root / 'report.html'}, report.md, table.tex and results.json"
    blocks = [aligned, *section.notes, *contents.warnings(results, root), reports]
    return visible_lines("\n\n".join(blocks))
