"""report.html: one file, with no script and nothing to fetch."""

from allennlp_coverage.common.display import templates
from allennlp_coverage.study.report.tables import Document


def render(document: Document) -> str:
    environment = templates("allennlp_coverage.study.report")
    return environment.get_template("report.html").render(document=document)
