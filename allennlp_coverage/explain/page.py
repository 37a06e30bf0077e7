"""The explanation as HTML: a whole page, or a part that a notebook can hold."""

import hashlib

from allennlp_coverage.common.display import templates
from allennlp_coverage.explain.view import LEGEND, View

PAGE_SUFFIXES = (".html", ".htm")


def render(view: View, whole_page: bool) -> str:
    environment = templates("allennlp_coverage.explain")
    environment.filters["shade"] = lambda share: round(10 * min(max(share, 0), 1))
    # A notebook may hold several explanations, whose links must not cross.
    prefix = "c" + hashlib.sha256(ascii(view).encode()).hexdigest()[:8]
    template = environment.get_template("page.html" if whole_page else "explanation.html")
    return template.render(view=view, legend=LEGEND, prefix=prefix)
