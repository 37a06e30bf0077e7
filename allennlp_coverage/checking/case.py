"""One statement against one set of sources: what the model must read, and what follows from it."""

from typing import NamedTuple, Union

from allennlp_coverage.checking import features
from allennlp_coverage.checking.evidence import SourceIndex
from allennlp_coverage.checking.passages import Piece
from allennlp_coverage.checking.reading import Answer, Pair, Reader, Reading

ALL = "all"
# A source of so few passages is read whole for a statement with which it shares no word.
_FEW_PASSAGES = 20
_LIKELY = 0.5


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
            alone = list(range(len(index.passages)))
        else:
            alone = picked[:1]
        self._alone = [reading for number in alone for reading in readings(number)]
        self._joint = readings(*picked) if picked[1:] else []
        rivals = index.rivals(statement, picked) if picked else []
        self._rivals = [reading for number in rivals for reading in readings(number)]

    def first_pairs(self) -> list[Pair]:
        return [each.pair for each in self._alone]

    def second_pairs(self, answers: dict[Pair, Answer]) -> list[Pair]:
        return [each.pair for each in (*self._joint, *self._rivals)]

    def finding(self, answers: dict[Pair, Answer]) -> Finding:
        if not self._alone:
            return NOTHING
        alone = max(self._alone, key=lambda each: self._answer(each, answers).entailment)
        if not self._picked and self._answer(alone, answers).entailment < _LIKELY:
            return NOTHING
        joint = max(self._joint or [alone], key=lambda each: self._answer(each, answers).entailment)
        found = features.coverage(
            self._statement, alone.pair.premise, joint.pair.premise, self._index
        )
        found |= features.of_answer(self._answer(alone, answers), "alone_")
        found |= features.of_answer(self._answer(joint, answers))
        found["rival"] = max(
            (self._answer(each, answers).contradiction for each in self._rivals), default=0
        )
        return Finding(joint.pieces, self._answer(joint, answers), found)

    def _answer(self, reading: Reading, answers: dict[Pair, Answer]) -> Answer:
        """What contradicts a statement supports its denial."""
        label, entailment, contradiction = answer = answers[reading.pair]
        return Answer(label, contradiction, entailment) if self._denies else answer
