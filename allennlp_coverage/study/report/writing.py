"""Writes a study's four reports."""

import json

from allennlp_coverage.common.files import write_whole
from allennlp_coverage.study.report import latex, markdown, page
from allennlp_coverage.study.report.contents import contents, gains_and_losses
from allennlp_coverage.study.results import Results
from allennlp_coverage.study.results_format import Failure, StudyResults

REPORTS = ("results.json", "report.md", "table.tex", "report.html")


def write_reports(results: Results, failures: list[Failure]) -> StudyResults:
    """Returns the content of results.json."""
    content = results.as_json(failures)
    document = contents(content, gains_and_losses(results))
    texts = (
        json.dumps(content, indent=1) + "\n",
        markdown.render(document),
        latex.render(content),
        page.render(document),
    )
    for name, text in zip(REPORTS, texts, strict=True):
        write_whole(results.folder.root / name, text)
    return content
