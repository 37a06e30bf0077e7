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
    """A request's options. Only requests whose options are equal can share a batch."""

    evidence: Evidence
    threshold: Optional[float]


@dataclass(eq=False)
class _Job:
    """Some documents of one request, at most a batch of them."""

    documents: Sequence[Document]
    options: Options
    results: Optional[list[CheckedText]] = None


class Batcher:
    """
    Checks the documents of concurrent requests in shared batches.

    Jobs take turns. The job whose turn it is fills its batch with jobs that wait behind it, and
    answers those too. No job waits for others to arrive.
    """

    def __init__(self, checker: Checker) -> None:
        self._checker = checker
        self._turn = asyncio.Lock()
        self._waiting: list[_Job] = []

    async def check(self, documents: Sequence[Document], options: Options) -> list[CheckedText]:
        """The documents' results. A long list queues again for each batch, to let others in."""
        results = []
        for some in chunked(documents, DOCUMENTS_AT_ONCE):
            results += await self._results_of(_Job(some, options))
        return results

    async def _results_of(self, job: _Job) -> list[CheckedText]:
        self._waiting.append(job)
        try:
            async with self._turn:
                if job.results is None:  # Otherwise an earlier job's batch has answered it.
                    await asyncio.to_thread(self._answer, self._batch_of(job))
        finally:
            self._waiting.remove(job)
        return job.results or []

    def _batch_of(self, job: _Job) -> Sequence[_Job]:
        """This job, and as many of the unanswered jobs with its options as fit in one batch."""
        alike = [
            other
            for other in self._waiting
            if other is not job and other.results is None and other.options == job.options
        ]
        return first(constrained_batches([job, *alike], DOCUMENTS_AT_ONCE, get_len=_size))

    def _answer(self, jobs: Sequence[_Job]) -> None:
        """Checks a batch, and gives each job its results. It is the first job's turn."""
        documents = [document for job in jobs for document in job.documents]
        evidence, threshold = jobs[0].options
        try:
            results = list(self._checker(documents, evidence, threshold))
        except Exception:
            if len(jobs) == 1:
                raise
            # A fault must fail only its own request. So the others wait for their own turns.
            self._answer([jobs[0]])
            return
        for job, job_results in zip(jobs, split_into(results, map(_size, jobs)), strict=True):
            job.results = job_results


def _size(job: _Job) -> int:
    return len(job.documents)
