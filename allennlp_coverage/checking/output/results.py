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
_RESULT_KEYS = (
    "id question verdict error support share_supported wrong_citations empty_source claims"
).split()
_PREFIX = "input_"


class CheckedText(dict[str, Any]):
    """A text's verdict and claims, followed by the other columns of its row."""

    document: Document

    @classmethod
    def of(cls, document: Document, claims: list[CheckedClaim]) -> "CheckedText":
        """The result for a document whose claims have been checked."""
        checked = cls()
        checked.document = document
        if document.id not in (None, ""):
            checked["id"] = document.id
        if document.question:
            checked["question"] = document.question
        checked.update(_verdict_and_scores(document, claims))
        checked["wrong_citations"] = sum(len(checked.wrong_citations(claim)) for claim in claims)
        checked["empty_source"] = _has_empty_source(document, claims)
        checked["claims"] = claims
        for name, value in document.columns.items():
            checked[checked._key_for_column(name)] = value
        return checked

    def _key_for_column(self, name: str) -> str:
        """The column's name, with as many prefixes as it takes to be free."""
        if name not in _RESULT_KEYS and name not in self:
            return name
        key = _PREFIX + name
        while key in self or key in self.document.columns:
            key = _PREFIX + key
        return key

    @property
    def title(self) -> str:
        """The text's place in the input, with its id if it has one."""
        if "id" in self:
            return f"{self.document.where}, id {self['id']}"
        return self.document.where

    @property
    def failing(self) -> list[CheckedClaim]:
        """The claims that were judged and are not supported."""
        return [claim for claim in self["claims"] if claim["verdict"] in FAILING]

    def wrong_citations(self, claim: CheckedClaim) -> list[Cited]:
        """The citations of one of its claims that would mislead a reader."""
        return wrong_citations(claim, self.document.sources)

    def is_faulty(self, claim: CheckedClaim) -> bool:
        """Whether a claim is not supported, or is wrongly cited."""
        return claim["verdict"] in FAILING or bool(self.wrong_citations(claim))


def _verdict_and_scores(document: Document, claims: list[CheckedClaim]) -> dict[str, Any]:
    if document.error:
        return {"verdict": ERROR, "error": document.error, "support": 0.0, "share_supported": 0.0}
    judged = [claim for claim in claims if claim["verdict"] != SKIPPED]
    if not judged:
        return {"verdict": NO_CLAIMS, "support": 1.0, "share_supported": 0.0}
    num_supported = sum(claim["verdict"] == SUPPORTED for claim in judged)
    return {
        "verdict": SUPPORTED if num_supported == len(judged) else UNSUPPORTED,
        "support": min(claim["support"] for claim in judged),
        "share_supported": num_supported / len(judged),
    }


def _has_empty_source(document: Document, claims: list[CheckedClaim]) -> bool:
    # Any evidence settles it, and spares reading the sources again.
    if document.error or any(claim["evidence"] for claim in claims):
        return False
    return document.has_empty_source
