"""The keys and the verdicts of a checked claim, which docs/check.md describes."""

from typing import Optional, TypedDict

# The verdicts of a claim.
SUPPORTED = "supported"
CONTRADICTED = "contradicted"
UNSUPPORTED = "unsupported"
SKIPPED = "skipped"
CLAIM_VERDICTS = (SUPPORTED, CONTRADICTED, UNSUPPORTED, SKIPPED)
FAILING = (CONTRADICTED, UNSUPPORTED)

# The verdicts of a whole text.
NO_CLAIMS = "no_claims"
ERROR = "error"
TEXT_VERDICTS = (SUPPORTED, UNSUPPORTED, NO_CLAIMS, ERROR)

# The `reason` of a skipped block of program code. It may be wrong, but the checker cannot read it.
UNREAD = "code"


class Quotation(TypedDict):
    """A stretch of a text or of a source."""

    text: str
    # Its start and end in characters, the end excluded.
    offsets: list[int]


class Evidence(Quotation):
    """A passage of a source that bears on a claim."""

    source: str
    source_index: int


class Cited(Quotation):
    """
    A citation mark, such as "[2]", and whether the source that it names supports the claim.

    If the mark names none of the sources, `source` is None and the verdict is `skipped`.
    """

    source: Optional[str]
    source_index: Optional[int]
    verdict: str
    support: float


class CheckedClaim(Quotation):
    """A claim with its verdict and its evidence."""

    verdict: str
    # Why it is skipped.
    reason: Optional[str]
    support: float
    label: Optional[str]
    evidence: list[Evidence]
    spans: list[list[int]]
    uncovered: list[str]
    citations: list[Cited]
