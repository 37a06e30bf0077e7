"""Checks documents, several at a time so that they share the model's batches and threads."""

import copy
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Optional, Union

from more_itertools import constrained_batches

from allennlp_coverage.checking.claims.splitting import Claim
from allennlp_coverage.checking.documents import Document
from allennlp_coverage.checking.output.results import CheckedText
from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.checking.scorers.scorer import ALL, Finding, Scorer, Task
from allennlp_coverage.checking.tasks import Plan, Planner
from allennlp_coverage.checking.verdicts import Findings, judged
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.predictions import DEFAULT_EVIDENCE

Evidence = Union[int, str]

# The most that is checked together.
DOCUMENTS_AT_ONCE, _CHARACTERS_AT_ONCE = 16, 1_000_000


class Checker:
    """
    Splits each text into claims, has a `scorer` judge them, and gives their verdicts.

    `language` and `readable` are as for `Planner`.
    """

    def __init__(
        self,
        scorer: Scorer,
        head: Head,
        language: Optional[str] = None,
        readable: Optional[Collection[str]] = None,
    ) -> None:
        self.head, self._scorer = head, scorer
        self.planner = Planner(language, readable, scorer.divider)
        # All copies for measuring share it, so they need not index the same sources again.
        self._lenient_planner = Planner(language, None, scorer.divider)

    def for_measuring(self) -> "Checker":
        """
        A copy that refuses no language. It is for measuring a checker, not for checking texts.
        """
        twin = copy.copy(self)
        twin.planner = self._lenient_planner
        return twin

    def __call__(
        self,
        documents: Iterable[Document],
        evidence: Evidence = DEFAULT_EVIDENCE,
        threshold: Optional[float] = None,
    ) -> Iterator[CheckedText]:
        """Each document's result. The parameters are those of `allennlp_coverage.check`."""
        check_options(evidence, threshold)
        bar = self.threshold(threshold)
        return (
            CheckedText.of(document, [judged(each, document, bar) for each in claims])
            for document, claims in self.findings(documents, evidence)
        )

    def threshold(self, given: Optional[float]) -> float:
        """The threshold that a user has given, or else the head's."""
        return self.head.threshold if given is None else given

    def findings(
        self, documents: Iterable[Document], evidence: Evidence = DEFAULT_EVIDENCE
    ) -> Iterator[tuple[Document, list[Findings]]]:
        """Each document with its claims' findings. A document that fails gets an `error`."""
        batches = constrained_batches(
            documents, _CHARACTERS_AT_ONCE, DOCUMENTS_AT_ONCE, get_len=_length, strict=False
        )
        for batch in batches:
            yield from self._of_batch(batch, evidence)

    def findings_of(self, plan: Plan) -> list[Findings]:
        """Runs the model on a `plan`, and returns what it finds for each claim."""
        return _findings(plan, iter(self._scorer.score(plan.tasks, self.head)))

    def _of_batch(
        self, batch: Sequence[Document], evidence: Evidence
    ) -> list[tuple[Document, list[Findings]]]:
        try:
            plans = [None if each.error else self.planner.plan(each, evidence) for each in batch]
            tasks = [task for plan in plans if plan for task in plan.tasks]
            scored = iter(self._scorer.score(tasks, self.head))
        except InputError as error:
            if len(batch) == 1:
                return [(batch[0]._replace(error=str(error)), [])]
            # Each is tried alone, to learn which document the error belongs to.
            return [found for each in batch for found in self._of_batch([each], evidence)]
        return [
            (document, _findings(plan, scored) if plan else [])
            for document, plan in zip(batch, plans, strict=True)
        ]


def _findings(plan: Plan, scored: Iterator[list[Finding]]) -> list[Findings]:
    """The findings of each claim of a plan. Those of its tasks are the next ones in `scored`."""

    def by_claim(task: Task) -> dict[Claim, Finding]:
        return dict(zip(task.claims, next(scored), strict=True))

    overall = by_claim(plan.overall)
    cited = {places: by_claim(task) for places, task in plan.cited.items()}
    return [
        Findings(
            claim,
            overall.get(claim),
            {places: found[claim] for places, found in cited.items() if claim in found},
            plan.overall,
        )
        for claim in plan.claims
    ]


def _length(document: Document) -> int:
    return len(document.text) + sum(len(each.text) for each in document.sources)


def check_options(evidence: Evidence, threshold: Optional[float]) -> None:
    """Refuses an `evidence` or a `threshold` that `allennlp_coverage.check` does not take."""
    if evidence != ALL and (type(evidence) is not int or evidence < 1):
        raise InputError(f"evidence must be a number from 1, or 'all', not {evidence!r}.")
    if threshold is not None and not (isinstance(threshold, (int, float)) and 0 <= threshold <= 1):
        raise InputError(f"The threshold must be from 0 to 1, not {threshold!r}.")
