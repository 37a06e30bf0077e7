"""From a document to what a scorer is asked, with the indices of recent sources kept."""

import threading
from collections.abc import Collection, Sequence
from typing import NamedTuple, Optional, Union

from allennlp_coverage.checking.claims.citations import Places
from allennlp_coverage.checking.claims.splitting import Claim, SplitText
from allennlp_coverage.checking.documents import Document
from allennlp_coverage.checking.languages import (
    language_of_sources,
    refuse_unreadable_sources,
    refuse_unreadable_text,
)
from allennlp_coverage.checking.scorers.scorer import Task
from allennlp_coverage.checking.sources.index import SourceIndex
from allennlp_coverage.checking.sources.source import Source
from allennlp_coverage.common.predictions import DEFAULT_EVIDENCE
from allennlp_coverage.text.languages import ENGLISH, language_of
from allennlp_coverage.text.terms import Divider

# The characters of the sources whose indices are kept. Each index counts for some more, so that
# many small ones take no more memory than a few large ones.
_KEPT_CHARACTERS, _OVERHEAD = 12_000_000, 200_000


class Plan(NamedTuple):
    """Claims of a text, and the tasks that judge those which are read."""

    claims: list[Claim]
    overall: Task
    # For each choice of sources that claims cite, the task that judges them by those alone.
    cited: dict[Places, Task]

    @property
    def tasks(self) -> list[Task]:
        return [self.overall, *self.cited.values()]


class _Indexed(NamedTuple):
    """The index of some sources, and their language, which is None if it could not be told."""

    sources: SourceIndex
    language: Optional[str]


class Planner:
    """
    Splits documents into claims and indexes their sources. Several threads may share one.

    # Parameters

    language : that of every document. By default each document's is detected.
    readable : the languages that the checker can read, if they are known. A document that is
        detected to be in another is refused.
    divider : as for `Terms`.
    """

    def __init__(
        self,
        language: Optional[str] = None,
        readable: Optional[Collection[str]] = None,
        divider: Optional[Divider] = None,
    ) -> None:
        self._language, self._readable, self._divider = language, readable, divider
        self._lock = threading.Lock()
        # The index that was used last stands last.
        self._indices: dict[tuple[Source, ...], _Indexed] = {}

    def split(self, document: Document) -> SplitText:
        """Cuts the text of a `document` into claims."""
        names = [source.name for source in document.sources]
        answer = document.answer
        language = self._language or self._known(language_of(answer))
        return SplitText(answer, names, language, document.listed)

    def plan(self, document: Document, evidence: Union[int, str] = DEFAULT_EVIDENCE) -> Plan:
        """
        The plan for all claims of a `document`. `evidence` is as for `allennlp_coverage.check`.
        """
        split = self.split(document)
        return self.plan_some(split.claims, split, document, evidence)

    def plan_some(
        self, wanted: list[Claim], split: SplitText, document: Document, evidence: Union[int, str]
    ) -> Plan:
        """
        The plan for some of a document's claims.

        # Parameters

        wanted : the claims to check.
        split : the whole text, with all its claims.
        document : the row that the text belongs to.
        evidence : as for `allennlp_coverage.check`.
        """
        read = [claim for claim in wanted if not claim.is_code]
        num_claims = sum(not claim.is_code for claim in split.claims)
        index, sources_language = self._index(document.sources)
        if self._readable is not None and self._language is None:
            refuse_unreadable_sources(self._readable, document, sources_language)
            refuse_unreadable_text(self._readable, document, split, read, index)
        # `split` had to detect it with the markup still there. This is the surer answer.
        text_language = self._language or self._known(language_of(split.shown))
        overall = Task(
            sources=index,
            question=document.question,
            text=split.shown,
            claims=read,
            num_claims=num_claims,
            evidence=evidence,
            where=document.where,
            crosses_languages=text_language != index.terms.language,
        )
        cited = {}
        for places, claims in _by_cited_sources(read, len(document.sources)).items():
            cited_index, _ = self._index([document.sources[place] for place in places])
            cited[places] = overall._replace(sources=cited_index, claims=claims)
        return Plan(wanted, overall, cited)

    def _index(self, sources: Sequence[Source]) -> _Indexed:
        """The index of some sources. The latest ones are kept, since texts often share sources."""
        key = tuple(sources)
        with self._lock:
            indexed = self._indices.pop(key, None)
            if indexed is None:
                language = self._language or language_of_sources(sources)
                index = SourceIndex(key, self._language or self._known(language), self._divider)
                indexed = _Indexed(index, language)
            self._indices[key] = indexed
            while sum(map(_size, self._indices)) > _KEPT_CHARACTERS and len(self._indices) > 1:
                del self._indices[next(iter(self._indices))]
        return indexed

    def _known(self, detected: Optional[str]) -> str:
        """The `detected` language, or English if none was detected or it cannot be read."""
        is_readable = self._readable is None or detected in self._readable
        return detected if detected and is_readable else ENGLISH


def _by_cited_sources(claims: Sequence[Claim], num_sources: int) -> dict[Places, list[Claim]]:
    """For each choice of sources that a mark or a whole claim cites, the claims that cite it."""
    citing: dict[Places, list[Claim]] = {}
    for claim in claims:
        by_mark = [mark.sources for mark in claim.citations]
        for places in dict.fromkeys([*by_mark, claim.all_cited]):
            if 0 < len(places) < num_sources:  # The overall task asks all sources together.
                citing.setdefault(places, []).append(claim)
    return citing


def _size(sources: Sequence[Source]) -> int:
    return _OVERHEAD + sum(len(each.text) for each in sources)
