"""The results that Python's callers get, which show themselves as a page in a notebook."""

from collections.abc import Iterable

from allennlp_coverage.checking.output.page import Page
from allennlp_coverage.checking.output.results import CheckedText


class ShownText(CheckedText):
    def _repr_html_(self) -> str:
        return Page([self]).render(whole_page=False)


class ShownTexts(list[ShownText]):
    @classmethod
    def of(cls, texts: Iterable[CheckedText]) -> "ShownTexts":
        shown = cls()
        for checked in texts:
            shown.append(ShownText(checked))
            shown[-1].document = checked.document
        return shown

    def _repr_html_(self) -> str:
        return Page(self).render(whole_page=False)
