"""The results that Python's callers get, which show themselves as a page in a notebook."""

import html
from collections.abc import Iterable

from allennlp_coverage.checking.output.page import UsedChecker, render_page
from allennlp_coverage.checking.output.results import CheckedText


class ShownText(CheckedText):
    """One text's result, which a notebook shows as the review page."""

    checker: UsedChecker

    def _repr_html_(self) -> str:
        return _framed(render_page([self], self.checker))


class ShownTexts(list[ShownText]):
    """Several texts' results, which a notebook shows as one review page."""

    checker: UsedChecker

    @classmethod
    def of(cls, texts: Iterable[CheckedText], name: str, threshold: float) -> "ShownTexts":
        """Wraps the results of the checker that has this `name` and `threshold`."""
        shown_texts = cls()
        shown_texts.checker = UsedChecker(name, threshold)
        for checked in texts:
            shown = ShownText(checked)
            shown.document = checked.document
            shown.checker = shown_texts.checker
            shown_texts.append(shown)
        return shown_texts

    def _repr_html_(self) -> str:
        return _framed(render_page(self, self.checker))


def _framed(page: str) -> str:
    """The page in a frame, from which its script, keys and styles cannot reach the notebook."""
    return (
        '<iframe title="Review of checked answers" sandbox="allow-scripts allow-downloads" '
        'style="width: 100%; height: 40rem; border: 0; resize: vertical" '
        f'srcdoc="{html.escape(page)}"></iframe>'
    )
