"""Has a model read a statement with some passages."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from allennlp_coverage.checking.sources.passages import Passage, Piece, premise_of
from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.common.notices import warn
from allennlp_coverage.common.predictions import Prediction
from allennlp_coverage.rows.labels import ENTAILMENT, label_key
from allennlp_coverage.rows.pairs import NliPair
from allennlp_coverage.tables.values import sentence
from allennlp_coverage.text.sentences import Span, num_words, parts

_SUPPORTING = (ENTAILMENT, "supports", "supported", "consistent")
_REFUTING = ("contradiction", "refutes", "contradicted")
# A window of fewer words is no evidence.
_FEWEST_WORDS = 4
# In words. The search for a length that fits starts here, however long the statement is.
_LONGEST_PART = 200
_REMEMBERED_PAIRS = 4096
# A source, what follows from it, and what does not.
_EASY = (
    ("The museum opened in 1987 and has nine rooms.", "It has nine rooms.", "It opened in 1978."),
    ("Ana sold her bicycle to Tom.", "Ana sold a bicycle.", "Ana sold her piano to Tom."),
    (
        "The shop is closed on Sundays.",
        "The shop is not open on Sundays.",
        "The shop never closes.",
    ),
    ("Prices rose sharply in May.", "Prices went up in May.", "Prices fell sharply in May."),
    (
        "The plan does not include support.",
        "Support is not included.",
        "The plan includes support.",
    ),
    ("Doctors found a fracture in her leg.", "Her leg is broken.", "Her arm is broken."),
)
_MOST_MISTAKES = 2


class PairModel(Protocol):
    """A model that labels pairs of texts. Every backend is one."""

    labels: Sequence[str]

    def fits(self, row: NliPair) -> bool:
        """Whether the model can read the pair whole."""

    def predict(self, rows: Sequence[NliPair]) -> list[Prediction]:
        """Each pair's label and probabilities."""


class Pair(NamedTuple):
    """What a model reads at once: some evidence as its premise, and a claim or a part of one."""

    premise: str
    statement: str


class Reading(NamedTuple):
    """A pair, with the pieces of the sources that make up its premise."""

    pieces: list[Piece]
    pair: Pair


class Answer(NamedTuple):
    """A model's label for a pair, and its probabilities of entailment and of contradiction."""

    label: str
    entailment: float
    contradiction: float


class Reader:
    """Asks a model about pairs. It remembers its latest answers, so a pair is read only once."""

    def __init__(self, backend: PairModel) -> None:
        self._backend, labels = backend, list(backend.labels)
        self._supporting = [each for each in labels if label_key(each) in _SUPPORTING]
        self._refuting = [each for each in labels if label_key(each) in _REFUTING]
        if not self._supporting:
            raise InputError(
                f"To check a text, a model needs one of the labels {', '.join(_SUPPORTING)}. This "
                f"one has {excerpt(labels) if labels else 'none'}."
            )
        self._known: dict[Pair, Answer] = {}

    def answers(self, pairs: Iterable[Pair]) -> dict[Pair, Answer]:
        """The model's answer to each of the `pairs`. Recent pairs are answered from memory."""
        known, wanted = self._known, dict.fromkeys(pairs)
        found = {pair: known[pair] for pair in wanted if pair in known}
        new = [pair for pair in wanted if pair not in found]
        predictions = self._backend.predict([_row(pair) for pair in new]) if new else []
        for pair, prediction in zip(new, predictions, strict=True):
            chances = prediction["probabilities"]
            entailment = chances[self._supporting[0]]
            # A model of two classes cannot tell a contradiction from a lack of support.
            against = chances[self._refuting[0]] if self._refuting else (1 - entailment) / 2
            found[pair] = Answer(prediction["label"], entailment, against)
        self._known = known | found if len(known) < _REMEMBERED_PAIRS else found
        return found

    def warn_if_weak(self, name: str) -> None:
        """Warns if the model is wrong on several pairs that any useful one gets right."""
        golds = {Pair(source, true): True for source, true, _ in _EASY}
        golds |= {Pair(source, false): False for source, _, false in _EASY}
        answers = self.answers(filter(self.fits, golds))
        wrong = sum((each.entailment >= 0.5) != golds[pair] for pair, each in answers.items())
        if wrong > _MOST_MISTAKES:
            warn(
                f"{name} is too weak to check texts: it is wrong on {wrong} of {len(answers)} easy "
                "English pairs. Name no model, to get the default."
            )

    def divided(self, statement: str, where: str) -> list[str]:
        """The statement, or overlapping parts of it that each leave half the room to evidence."""
        most = num_words(statement)
        found = [statement]
        while not all(self.fits(Pair(each, each), where) for each in found):
            most = most * 2 // 3
            if most < _FEWEST_WORDS:
                raise _no_room(statement, where)
            most = min(most, _LONGEST_PART)
            found = [each.of(statement) for each in parts(statement, Span(0, len(statement)), most)]
        return found

    def readings(
        self, passages: Sequence[Passage], texts: Sequence[str], statement: str, where: str
    ) -> list[Reading]:
        """
        What the model should read in order to judge a statement.

        That is one reading with as many of the passages as fit. If not even the first fits, it is
        shortened or cut into windows, and each window gets a reading.

        # Parameters

        passages : the evidence, with the best first.
        texts : the text of each source, by its number.
        statement : a claim, or a part of one.
        """
        for count in range(len(passages), 0, -1):
            pieces, premise = premise_of(passages[:count], texts)
            if self.fits(pair := Pair(premise, statement), where):
                return [Reading(pieces, pair)]
        own, owners, neighbours = passages[0]
        text = texts[own.source]
        if neighbours:
            shorter = [Passage(own, owners)]
        elif (most := num_words(own.span.of(text)) // 2) >= _FEWEST_WORDS:
            windows = (Piece(own.source, at, at.of(text)) for at in parts(text, own.span, most))
            shorter = [Passage(window, owners) for window in windows]
        elif owners:
            shorter = [Passage(own, owners[1:])]
        else:
            raise _no_room(statement, where)
        return [
            found for each in shorter for found in self.readings([each], texts, statement, where)
        ]

    def fits(self, pair: Pair, where: str = "") -> bool:
        """Whether the model can read the `pair` uncut."""
        return self._backend.fits(_row(pair, where))


def _row(pair: Pair, where: str = "a claim") -> NliPair:
    texts = (each.encode(errors="replace").decode() for each in pair)
    premise, statement = (sentence(" ".join(each.split()), "text", where) or "." for each in texts)
    return NliPair(premise, statement, None, None, {}, where)


def _no_room(statement: str, where: str) -> InputError:
    return InputError(f"{where}: the model cannot read {excerpt(statement, 60)} with its evidence.")
