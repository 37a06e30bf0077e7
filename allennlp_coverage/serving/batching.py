"""Lets concurrent requests share the checker's batches, in the order that they came."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Optional

from more_itertools import chunked, constrained_batches, first, split_into

from allennlp_coverage.checking.checker import DOCUMENTS_AT_ONCE, Checker, Evidence
from allennlp_coverage.checking.documents import Document
from allennlp_coverage.checking.output.results import CheckedText


class Options(NamedTuple):
    evidence: Evidence
    threshold: Optional[float]


@dataclass(eq=False)
class _Job:
    documents: Sequence[Document]
    options: Options
    results: Optional[list[CheckedText]] = None


class Batcher:
    """Whichever job has its turn also answers those that wait behind it. No job waits for more."""

    def __init__(self, checker: Checker) -> None:
        self._checker, self._turn, self._waiting = checker, asyncio.Lock(), list[_Job]()

    async def check(self, documents: Sequence[Document], options: Options) -> list[CheckedText]:
        """A long list queues again for each batch, so it keeps no other request waiting."""
        results = []
        for some in chunked(documents, DOCUMENTS_AT_ONCE):
            results += await self._results_of(_Job(some, options))
        return results

    async def _results_of(self, job: _Job) -> list[CheckedText]:
        self._waiting.append(job)
        try:
            async with self._turn:
                if job.results is None:
                    await asyncio.to_thread(self._answer, self._batch_of(job))
        finally:
            self._waiting.remove(job)
        return job.results or []

    def _batch_of(self, job: _Job) -> Sequence[_Job]:
        others = (each for each in self._waiting if each is not job and each.results is None)
        alike = [job, *(each for each in others if each.options == job.options)]
        return first(constrained_batches(alike, DOCUMENTS_AT_ONCE, get_len=_size))

    def _answer(self, jobs: Sequence[_Job]) -> None:
        documents = [document for job in jobs for document in job.documents]
        try:
            results = list(self._checker(documents, *jobs[0].options))
        except Exception:
            if len(jobs) == 1:
                raise
            return self._answer(jobs[:1])  # A fault must fail its own request alone.
        for job, own in zip(jobs, split_into(results, map(_size, jobs)), strict=True):
            job.results = own


def _size(job: _Job) -> int:
    return len(job.documents)
