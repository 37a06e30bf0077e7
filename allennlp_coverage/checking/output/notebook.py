"""The results that Python's callers get, which show themselves as a page in a notebook."""

import html
from collections.abc import Iterable

from allennlp_coverage.checking.output.page import UsedChecker, render_page
from allennlp_coverage.checking.output.results import CheckedText


class ShownText(CheckedText):
    checker: UsedChecker

    def _repr_html_(self) -> str:
        return _framed(render_page([self], self.checker))


class ShownTexts(list[ShownText]):
    checker: UsedChecker

    @classmethod
    def of(cls, texts: Iterable[CheckedText], name: str, threshold: float) -> "ShownTexts":
        """The `name` and the `threshold` are the checker's."""
        shown = cls()
        shown.checker = UsedChecker(name, threshold)
        for checked in texts:
            shown.append(ShownText(checked))
            shown[-1].document, shown[-1].checker = checked.document, shown.checker
        return shown

    def _repr_html_(self) -> str:
        return _framed(render_page(self, self.checker))


def _framed(page: str) -> str:
    """In a frame, the page's script, keys and styles cannot reach the notebook."""
    return (
        '<iframe title="Review of checked answers" sandbox="allow-scripts allow-downloads" '
        'style="width: 100%; height: 40rem; border: 0; resize: vertical" '
        f'srcdoc="{html.escape(page)}"></iframe>'
    )
