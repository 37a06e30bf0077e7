"""report.html: one file, with no script and nothing to fetch."""

import jinja2

from allennlp_coverage.study.report.document import Document
from allennlp_coverage.study.report.plot import Plot


def render(document: Document, plot: Plot) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("allennlp_coverage.study.report", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(document=document, plot=plot)
