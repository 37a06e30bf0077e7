"""What the OpenAPI schema says. These classes describe bodies, and validate none."""

from typing import Annotated, Any, Literal, Optional, Union

from pydantic import BaseModel, ConfigDict, Field

Span = Annotated[list[int], Field(min_length=2, max_length=2)]
Share = Annotated[float, Field(ge=0, le=1)]
ClaimVerdict = Literal["supported", "contradicted", "unsupported", "skipped"]


class _Described(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, extra="forbid")


class Row(_Described):
    """A text with its sources. Any other key is returned with its result."""

    model_config = ConfigDict(extra="allow")

    source: Union[str, dict[str, Any], list[Any]]
    """A text, a record or a document, or a list of them. No string is a path or an address."""
    text: Union[str, list[str], dict[str, Any]]
    """What to check: a text, a list of claims, or a model's message."""
    question: Optional[str] = None
    """What the text answers."""
    id: Any = None
    """Any value, which is returned with the result."""


class _Quotation(_Described):
    text: str
    """The words, as they stand."""
    offsets: Span
    """Their start and end, the end excluded."""


class Evidence(_Quotation):
    """A passage of a source."""

    source: str
    """The source's name, or its number from 1."""
    source_index: int
    """Its place among the sources, from 0."""


class Citation(_Quotation):
    """A mark in the text, such as [2]."""

    source: Optional[str]
    """The source that it names. It is null if there is none."""
    source_index: Optional[int]
    """That source's place, from 0."""
    verdict: ClaimVerdict
    """Whether that source supports the claim."""
    support: Share
    """The probability that that source supports the claim."""


class Claim(_Quotation):
    """A sentence, heading, list item or table row of the text."""

    verdict: ClaimVerdict
    """Whether the sources support it."""
    reason: Optional[Literal["no claim", "refusal", "code"]]
    """Why it is skipped."""
    support: Share
    """The probability that it is supported."""
    label: Optional[str]
    """The model's own answer, as a label of inference."""
    evidence: list[Evidence]
    """Its best passages."""
    spans: list[Span]
    """The offsets of the words that make it fail."""
    uncovered: list[str]
    """Its words that the sources have nowhere."""
    citations: list[Citation]
    """Its citation marks."""


class Result(_Described):
    """The verdict on one text, followed by its row's other keys."""

    model_config = ConfigDict(extra="allow")

    id: Any = None
    """The row's id, if it has one."""
    question: str = ""
    """The row's question, if it has one."""
    verdict: Literal["supported", "unsupported", "no_claims", "error"]
    """The verdict on the whole text. It is `supported` if all judged claims are."""
    error: str = ""
    """Why a row of a list could not be checked."""
    support: Share
    """The support of the weakest claim."""
    share_supported: Share
    """The share of the judged claims that is supported."""
    wrong_citations: int
    """How many marks name no source, or one that does not support their claim."""
    empty_source: bool
    """Whether there was nothing to check against."""
    claims: list[Claim]
    """The text's claims, in its order."""


class Health(_Described):
    """The state of the server."""

    status: Literal["ready"]
    """Always `ready`, since the server listens only once its model is loaded."""
    checker: str
    """The checker's name."""


class Refusal(_Described):
    """The answer to a request that is refused."""

    detail: str
    """The cause, in words."""
