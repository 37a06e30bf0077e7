"""What a checker asks of whatever judges its claims."""

from collections.abc import Sequence
from typing import NamedTuple, Optional, Protocol, Union

from allennlp_coverage.checking.claims.splitting import Claim
from allennlp_coverage.checking.scorers.head import Features, Head
from allennlp_coverage.checking.sources.index import SourceIndex
from allennlp_coverage.checking.sources.passages import Piece
from allennlp_coverage.common.predictions import DEFAULT_EVIDENCE
from allennlp_coverage.text.sentences import Span
from allennlp_coverage.text.terms import Divider

# As the option `evidence`, it has every passage read.
ALL = "all"


class Task(NamedTuple):
    """Some claims of one text, to be judged by some sources."""

    sources: SourceIndex
    question: str
    # The whole text with its markup hidden. The claims' offsets count its characters.
    text: str
    claims: Sequence[Claim]
    # How many claims the whole text has.
    num_claims: int
    # The most passages that are a claim's evidence, or `ALL`.
    evidence: Union[int, str] = DEFAULT_EVIDENCE
    where: str = "the text"
    # Whether the text is in another language than its sources.
    crosses_languages: bool = False


class ScoredSpan(NamedTuple):
    """A stretch of the text, and the probability that it is what the sources do not support."""

    span: Span
    score: float


class Finding(NamedTuple):
    """What a scorer has found for one claim."""

    support: float
    # The inference label that the model gives the claim.
    label: str
    # Whether the evidence says otherwise, if the claim fails.
    is_contradicted: bool
    evidence: list[Piece]
    spans: list[ScoredSpan]
    # What the head made the support from, for each part that the claim was read in.
    features: list[Features]
    # Why the claim needs no evidence, if it needs none.
    reason: str = ""


class Scorer(Protocol):
    """Judges claims. Threads may share one, and no task's findings depend on another task."""

    # How its model divides a script without spaces, if it has a way.
    divider: Optional[Divider]

    def score(self, tasks: Sequence[Task], head: Head) -> list[list[Finding]]:
        """For each task, a finding for each of its claims. `head` weighs the features."""
