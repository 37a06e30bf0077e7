"""The explanation as HTML: a whole page, or a part that a notebook can hold."""

import hashlib
from typing import Any

import jinja2
from markupsafe import Markup

from allennlp_coverage.explain.view import LEGEND, View, visible


def render(view: View, whole_page: bool) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("allennlp_coverage.explain", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_shown,
    )
    environment.filters["shade"] = lambda share: round(10 * min(max(share, 0), 1))
    # A notebook may hold several explanations, whose links must not cross.
    prefix = "c" + hashlib.sha256(ascii(view).encode()).hexdigest()[:8]
    template = environment.get_template("page.html" if whole_page else "explanation.html")
    return template.render(view=view, legend=LEGEND, prefix=prefix)


def _shown(value: Any) -> Any:
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value
