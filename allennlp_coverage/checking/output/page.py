"""The page on which a person reviews checked texts. It is one file, which fetches nothing."""

import base64
import hashlib
import json
import re
from collections.abc import Iterable
from importlib.resources import files
from typing import NamedTuple

from allennlp_coverage.checking.output.page_answers import answer_data
from allennlp_coverage.checking.output.page_sources import PageSources
from allennlp_coverage.checking.output.results import CheckedText
from allennlp_coverage.checking.output.summary import Summary
from allennlp_coverage.checking.output.worst import WorstTexts
from allennlp_coverage.common.display import templates

_PACKAGE = "allennlp_coverage.checking.output"
# They become one script, so each may use what those before it define.
_SCRIPTS = (
    "elements text marks download folds parts sources claim answer filters list keys main"
).split()
# A "<" could end the element that holds the data, and a lone surrogate cannot be written as UTF-8.
_UNSAFE = re.compile("[<\ud800-\udfff]")


class UsedChecker(NamedTuple):
    """What the page's header says of the checker."""

    name: str
    threshold: float


def render_page(texts: Iterable[CheckedText], checker: UsedChecker) -> str:
    """The page's HTML. It shows the worst of the texts, and its summary counts them all."""
    summary, worst = Summary(), WorstTexts()
    for checked in texts:
        summary.add(checked)
        worst.add(checked)
    sources = PageSources()
    answers = [answer_data(checked, number, sources) for number, checked in worst]
    script = _script()
    template = templates(_PACKAGE).get_template("page.html")
    return template.render(
        checker=checker,
        summary=str(summary),
        shown=len(answers),
        total=summary.texts.total(),
        data=_embedded({"answers": answers, "sources": sources.data}),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _script() -> str:
    folder = files(_PACKAGE) / "scripts"
    return "\n".join((folder / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)


def _embedded(data: object) -> str:
    """JSON that may stand in a page, whatever its strings hold."""
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
