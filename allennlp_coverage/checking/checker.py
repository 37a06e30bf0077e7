"""Checks documents, several at a time so that their pairs share the model's batches."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from typing import NamedTuple, Optional, Union

from more_itertools import constrained_batches, flatten

from allennlp_coverage.checking.claims.splitting import Claim, Claims
from allennlp_coverage.checking.documents import Document
from allennlp_coverage.checking.output.results import CheckedText
from allennlp_coverage.checking.scorers.case import ALL, Case, Finding
from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.checking.scorers.reading import PairModel, Reader
from allennlp_coverage.checking.sources.index import SourceIndex
from allennlp_coverage.checking.sources.source import Source
from allennlp_coverage.checking.verdicts import Findings, judged
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.predictions import DEFAULT_EVIDENCE

Evidence = Union[int, str]

# What is checked together, and of how many short sources the index is kept.
_DOCUMENTS, _CHARACTERS = 16, 1_000_000
_KEPT_INDICES, _SHORT = 32, 50_000


class _Plan(NamedTuple):
    claim: Claim
    sources: SourceIndex
    # A case for each statement: against all sources under None, and against each cited one.
    cases: dict[Optional[int], list[Case]]


class Checker:
    def __init__(self, backend: PairModel, head: Head, language: str = "en") -> None:
        self.reader, self.head, self._language = Reader(backend), head, language
        index = partial(SourceIndex, language=language)
        self._short_index, self._long_index = lru_cache(_KEPT_INDICES)(index), lru_cache(2)(index)

    def __call__(
        self,
        documents: Iterable[Document],
        evidence: Evidence = DEFAULT_EVIDENCE,
        threshold: Optional[float] = None,
    ) -> Iterator[CheckedText]:
        check_options(evidence, threshold)
        bar = self.head.threshold if threshold is None else threshold
        return (
            CheckedText.of(document, [judged(each, document, self.head, bar) for each in claims])
            for document, claims in self.findings(documents, evidence)
        )

    def findings(
        self, documents: Iterable[Document], evidence: Evidence = DEFAULT_EVIDENCE
    ) -> Iterator[tuple[Document, list[Findings]]]:
        """For each claim of each document. One that cannot be checked gets its `error`."""
        for batch in constrained_batches(documents, _CHARACTERS, _DOCUMENTS, _length, strict=False):
            planned = [self._planned(document, evidence) for document in batch]
            plans = flatten(own for _, own in planned)
            cases = [case for plan in plans for case in flatten(plan.cases.values())]
            answers = self.reader.answers(flatten(case.first_pairs() for case in cases))
            answers = answers | self.reader.answers(
                flatten(case.second_pairs(answers) for case in cases)
            )
            found: dict[Case, Finding] = {case: case.finding(answers) for case in cases}
            for document, own in planned:
                yield document, [_findings(plan, found) for plan in own]

    def _planned(self, document: Document, evidence: Evidence) -> tuple[Document, list[_Plan]]:
        if document.error:
            return document, []
        index = self._index(document.sources)
        names = [each.name for each in document.sources]
        claims = Claims(document.answer, document.question, names, index.knows, self._language)
        try:
            found = claims.given(document.listed) if document.listed else claims.found()
            return document, [self._plan(claim, index, document.where, evidence) for claim in found]
        except InputError as error:
            return document._replace(error=str(error)), []

    def _plan(self, claim: Claim, index: SourceIndex, where: str, evidence: Evidence) -> _Plan:
        statements = [
            part for each in claim.statements for part in self.reader.divided(each, where)
        ]
        indices: dict[Optional[int], SourceIndex] = {None: index}
        for _, source in claim.citations:
            if source is not None:
                indices[source] = self._index([index.sources[source]])
        cases = {
            source: [
                Case(each, claim.denies, own, self.reader, evidence, where) for each in statements
            ]
            for source, own in indices.items()
        }
        return _Plan(claim, index, cases)

    def _index(self, sources: Sequence[Source]) -> SourceIndex:
        is_short = sum(len(each.text) for each in sources) <= _SHORT
        return (self._short_index if is_short else self._long_index)(tuple(sources))


def _findings(plan: _Plan, found: dict[Case, Finding]) -> Findings:
    cited = {n: [found[case] for case in own] for n, own in plan.cases.items() if n is not None}
    return Findings(plan.claim, [found[case] for case in plan.cases[None]], cited, plan.sources)


def _length(document: Document) -> int:
    return len(document.text) + sum(len(each.text) for each in document.sources)


def check_options(evidence: Evidence, threshold: Optional[float]) -> None:
    if evidence != ALL and (type(evidence) is not int or evidence < 1):
        raise InputError(f"evidence must be a number from 1, or 'all', not {evidence!r}.")
    if threshold is not None and not (isinstance(threshold, (int, float)) and 0 <= threshold <= 1):
        raise InputError(f"The threshold must be from 0 to 1, not {threshold!r}.")
