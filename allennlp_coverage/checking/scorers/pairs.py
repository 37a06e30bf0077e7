"""The scorer for any inference model, which reads each claim with a few passages as a pair."""

from collections.abc import Sequence
from typing import NamedTuple, Optional

from more_itertools import flatten

from allennlp_coverage.checking.claims.splitting import Claim
from allennlp_coverage.checking.scorers import features
from allennlp_coverage.checking.scorers.head import Features, Head
from allennlp_coverage.checking.scorers.reading import Answer, Pair, PairModel, Reader, Reading
from allennlp_coverage.checking.scorers.scorer import ALL, Finding, ScoredSpan, Task
from allennlp_coverage.checking.sources.passages import Piece
from allennlp_coverage.text.markdown import said
from allennlp_coverage.text.sentences import num_words
from allennlp_coverage.text.terms import Divider

# A source of so few passages is read whole for a statement with which it shares no word.
_FEW_PASSAGES = 20
# A text of so few words is read with its question.
_FEW_WORDS = 6
# An inference model calls even an unrelated text a contradiction, so evidence can only contradict a
# claim of which it lacks at most this share.
_MOST_UNREAD = 0.5


class _Case(NamedTuple):
    """A claim, or a part of a long one, with each premise that it is read against."""

    statement: str
    readings: list[Reading]
    # Whether the passages share words with it.
    is_found: bool


class _Outcome(NamedTuple):
    """The best reading of a case. `features` is empty without evidence."""

    pieces: list[Piece]
    answer: Answer
    features: Features


_NOTHING = _Outcome([], Answer("neutral", 0.0, 0.0), {})


class PairScorer:
    """Judges claims with an inference model. It marks whole claims, never single words."""

    divider: Optional[Divider] = None

    def __init__(self, model: PairModel) -> None:
        self.reader = Reader(model)

    def score(self, tasks: Sequence[Task], head: Head) -> list[list[Finding]]:
        cases = [[self._cases(task, claim) for claim in task.claims] for task in tasks]
        every_case = flatten(flatten(cases))
        answers = self.reader.answers(each.pair for case in every_case for each in case.readings)
        return [
            [
                _finding(claim, [_outcome(case, task, answers) for case in of_claim], head)
                for claim, of_claim in zip(task.claims, of_task, strict=True)
            ]
            for task, of_task in zip(tasks, cases, strict=True)
        ]

    def _cases(self, task: Task, claim: Claim) -> list[_Case]:
        statement = said(claim.span.of(task.text))
        if task.num_claims == 1 and num_words(statement) <= _FEW_WORDS:
            statement = f"{task.question} {statement}".strip()
        return [self._case(task, part) for part in self.reader.divided(statement, task.where)]

    def _case(self, task: Task, statement: str) -> _Case:
        index = task.sources
        picked = index.pick(statement, 1 if task.evidence == ALL else int(task.evidence))
        is_short = len(index.passages) <= _FEW_PASSAGES
        # The passages of each premise.
        if task.evidence == ALL or (is_short and not picked):
            groups = [[passage] for passage in index.passages]
        elif picked:
            groups = [[index.passages[number] for number in picked]]
        else:
            groups = []
        readings = [
            reading
            for passages in groups
            for reading in self.reader.readings(passages, index.texts, statement, task.where)
        ]
        return _Case(statement, readings, bool(picked))


def _outcome(case: _Case, task: Task, answers: dict[Pair, Answer]) -> _Outcome:
    if not case.readings:
        return _NOTHING
    best = max(case.readings, key=lambda each: answers[each.pair].entailment)
    answer = answers[best.pair]
    if not case.is_found and answer.entailment < 0.5:
        return _NOTHING
    covered = features.coverage(case.statement, best.pair.premise, task.sources)
    return _Outcome(best.pieces, answer, covered | features.of_answer(answer))


def _finding(claim: Claim, outcomes: list[_Outcome], head: Head) -> Finding:
    """The finding for one claim, which is as well supported as its weakest part."""
    weakest = min(outcomes, key=lambda each: head.support(each.features))
    support = head.support(weakest.features)
    is_close = bool(weakest.features) and weakest.features["unread"] <= _MOST_UNREAD
    return Finding(
        support,
        weakest.answer.label,
        is_close and weakest.answer.contradiction > 0.5,
        [piece for each in outcomes for piece in each.pieces],
        [ScoredSpan(claim.span, 1 - support)],
        [each.features for each in outcomes],
    )
