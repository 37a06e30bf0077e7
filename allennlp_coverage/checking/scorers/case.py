"""One statement against one set of sources: what the model must read, and what follows from it."""

from typing import NamedTuple, Union

from allennlp_coverage.checking.scorers import features
from allennlp_coverage.checking.scorers.reading import Answer, Pair, Reader, Reading
from allennlp_coverage.checking.sources.index import SourceIndex
from allennlp_coverage.checking.sources.passages import Piece

ALL = "all"
# A source of so few passages is read whole for a statement with which it shares no word.
_FEW_PASSAGES = 20
_LIKELY, _CERTAIN = 0.5, 0.9


class Finding(NamedTuple):
    """One without evidence has no features."""

    pieces: list[Piece]
    answer: Answer
    features: features.Features


NOTHING = Finding([], Answer("neutral", 0.0, 0.0), {})


class Case:
    """The model answers `first_pairs`, and then `second_pairs`, which depend on those answers."""

    def __init__(
        self,
        statement: str,
        denies: bool,
        index: SourceIndex,
        reader: Reader,
        evidence: Union[int, str],
        where: str,
    ) -> None:
        def readings(*numbers: int) -> list[Reading]:
            passages = [index.passages[number] for number in numbers]
            return reader.readings(passages, index.texts, statement, where)

        self._statement, self._denies, self._index = statement, denies, index
        self._picked = picked = index.pick(statement, 1 if evidence == ALL else int(evidence))
        if evidence == ALL or not (picked or len(index.passages) > _FEW_PASSAGES):
            self._first = [each for n in range(len(index.passages)) for each in readings(n)]
        else:
            self._first = readings(*picked) if picked else []
        # Each passage that may overturn the evidence, with how sure of that the model must be.
        # They are fitted now, so that one without room is the error of its own row alone.
        doubts: dict[int, float] = {}
        if picked and not denies:
            doubts |= dict.fromkeys(index.rivals(statement, picked), _CERTAIN)
            doubts |= dict.fromkeys(index.borrowers(statement, picked), 0.0)
        self._doubts = [(each, bar) for n, bar in doubts.items() for each in readings(n)]

    def first_pairs(self) -> list[Pair]:
        return [each.pair for each in self._first]

    def second_pairs(self, answers: dict[Pair, Answer]) -> list[Pair]:
        """Only what the evidence supports can be overturned, by one passage alone."""
        is_likely = any(answers[each.pair].entailment >= _LIKELY for each in self._first)
        return [each.pair for each, _ in self._doubts if is_likely]

    def finding(self, answers: dict[Pair, Answer]) -> Finding:
        if not self._first:
            return NOTHING
        best = max(self._first, key=lambda each: self._answer(each, answers).entailment)
        pieces, answer = best.pieces, self._answer(best, answers)
        if not self._picked and answer.entailment < _LIKELY:
            return NOTHING
        for doubt, bar in self._doubts if self.second_pairs(answers) else ():
            other = answers[doubt.pair]
            if other.contradiction > max(bar, other.entailment):
                pieces, answer = [*pieces, *doubt.pieces], other
                break
        found = features.coverage(self._statement, best.pair.premise, self._index)
        return Finding(pieces, answer, found | features.of_answer(answer))

    def _answer(self, reading: Reading, answers: dict[Pair, Answer]) -> Answer:
        """What contradicts a statement supports its denial."""
        label, entailment, contradiction = answer = answers[reading.pair]
        return Answer(label, contradiction, entailment) if self._denies else answer
