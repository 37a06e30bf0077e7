"""The keys and the verdicts of a checked claim, which docs/check.md describes."""

from typing import Optional, TypedDict

SUPPORTED, CONTRADICTED, UNSUPPORTED, SKIPPED = "supported contradicted unsupported skipped".split()
FAILING = (CONTRADICTED, UNSUPPORTED)
# The verdicts of a whole text, beside `supported` and `unsupported`.
NO_CLAIMS, ERROR = "no_claims", "error"
# Why a claim is skipped that a person would have to read.
UNREAD = "code"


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
