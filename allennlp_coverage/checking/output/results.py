"""The form of a checked text, which docs/check.md describes."""

from typing import Any, Optional, TypedDict

from allennlp_coverage.checking.documents import Document

SUPPORTED, CONTRADICTED, UNSUPPORTED, SKIPPED = "supported contradicted unsupported skipped".split()
NO_CLAIMS, ERROR = "no_claims", "error"


class Quotation(TypedDict):
    text: str
    # Its start and end in characters, the end excluded.
    offsets: list[int]


class Evidence(Quotation):
    source: str
    source_index: int


class Cited(Quotation):
    """Of a mark that names none of the sources, the verdict is `skipped`."""

    source: Optional[str]
    source_index: Optional[int]
    verdict: str
    support: float


class CheckedClaim(Quotation):
    verdict: str
    # Why it is skipped.
    reason: Optional[str]
    support: float
    label: Optional[str]
    evidence: list[Evidence]
    spans: list[list[int]]
    uncovered: list[str]
    citations: list[Cited]


class CheckedText(dict[str, Any]):
    """A dict that shows itself as a page in a notebook."""

    document: Document

    @classmethod
    def of(cls, document: Document, claims: list[CheckedClaim]) -> "CheckedText":
        checked = cls({} if document.id in (None, "") else {"id": document.id})
        checked.document = document
        if document.error:
            checked.update(verdict=ERROR, error=document.error, support=0.0, share_supported=0.0)
        else:
            judged = [each for each in claims if each["verdict"] != SKIPPED]
            passed = sum(each["verdict"] == SUPPORTED for each in judged)
            verdict = SUPPORTED if passed == len(judged) else UNSUPPORTED
            checked["verdict"] = verdict if judged else NO_CLAIMS
            checked["support"] = min((each["support"] for each in judged), default=1.0)
            checked["share_supported"] = passed / len(judged) if judged else 1.0
        checked["claims"] = claims
        return checked

    @property
    def title(self) -> str:
        return self.document.where + (f", id {self['id']}" if "id" in self else "")

    @property
    def failing(self) -> list[CheckedClaim]:
        return [each for each in self["claims"] if each["verdict"] in (CONTRADICTED, UNSUPPORTED)]

    def _repr_html_(self) -> str:
        return CheckedTexts([self])._repr_html_()


class CheckedTexts(list[CheckedText]):
    def _repr_html_(self) -> str:
        from allennlp_coverage.checking.output.page import Page  # It imports this module.

        return Page(self).render(whole_page=False)
