"""The result for one text, which docs/check.md describes."""

from typing import Any

from allennlp_coverage.checking.documents import Document
from allennlp_coverage.checking.output.citations import wrong_citations
from allennlp_coverage.checking.output.keys import (
    ERROR,
    FAILING,
    NO_CLAIMS,
    SKIPPED,
    SUPPORTED,
    UNSUPPORTED,
    CheckedClaim,
    Cited,
)

# A column of the input that has one of these names gets the prefix.
_OWN_KEYS = (
    "id question verdict error support share_supported wrong_citations empty_source claims"
).split()
_PREFIX = "input_"


class CheckedText(dict[str, Any]):
    """A text's verdict and claims, followed by the other columns of its row."""

    document: Document

    @classmethod
    def of(cls, document: Document, claims: list[CheckedClaim]) -> "CheckedText":
        checked = cls({} if document.id in (None, "") else {"id": document.id})
        checked.document = document
        if document.question:
            checked["question"] = document.question
        if document.error:
            checked.update(verdict=ERROR, error=document.error, support=0.0, share_supported=0.0)
        else:
            judged = [each for each in claims if each["verdict"] != SKIPPED]
            passed = sum(each["verdict"] == SUPPORTED for each in judged)
            verdict = SUPPORTED if passed == len(judged) else UNSUPPORTED
            checked["verdict"] = verdict if judged else NO_CLAIMS
            checked["support"] = min((each["support"] for each in judged), default=1.0)
            checked["share_supported"] = passed / len(judged) if judged else 0.0
        checked["wrong_citations"] = sum(len(checked.wrong_citations(each)) for each in claims)
        has_evidence = any(each["evidence"] for each in claims)  # Then no source is read again.
        checked["empty_source"] = not (document.error or has_evidence) and document.has_empty_source
        checked["claims"] = claims
        for name, value in document.columns.items():
            key = name
            while key in _OWN_KEYS or key in checked or (key != name and key in document.columns):
                key = _PREFIX + key
            checked[key] = value
        return checked

    @property
    def title(self) -> str:
        return self.document.where + (f", id {self['id']}" if "id" in self else "")

    @property
    def failing(self) -> list[CheckedClaim]:
        """The claims that are not supported."""
        return [each for each in self["claims"] if each["verdict"] in FAILING]

    def wrong_citations(self, claim: CheckedClaim) -> list[Cited]:
        return wrong_citations(claim, self.document.sources)

    def is_faulty(self, claim: CheckedClaim) -> bool:
        """Whether a claim is not supported, or is wrongly cited."""
        return claim["verdict"] in FAILING or bool(self.wrong_citations(claim))
