"""What the trained model reads in one pass: evidence, the question, and a run of claims."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Optional
from weakref import WeakKeyDictionary

import numpy
from more_itertools import constrained_batches, flatten

from allennlp_coverage.checking.scorers.scorer import ALL, Task
from allennlp_coverage.checking.scorers.trained import coverage
from allennlp_coverage.checking.scorers.trained.evidence import Evidence
from allennlp_coverage.checking.scorers.trained.search import Hit, ranked
from allennlp_coverage.checking.scorers.trained.vocabulary import NO_WORD, Pieces, Vocabulary
from allennlp_coverage.checking.sources.index import SourceIndex
from allennlp_coverage.text.sentences import Span

# In pieces: a whole window, and the most of one that the claims and the question may take.
LONGEST_WINDOW = 512
_LONGEST_RUN, _LONGEST_QUESTION = 128, 64
# In pieces: the most that is read of a run's lead, and of the text before it.
_LONGEST_CONTEXT = 32
# Of a long source, a run gets this many pieces of evidence, and two for each piece of its own.
_LEAST_EVIDENCE = 160
# The pieces that start a window, end its evidence and end it.
_MARKERS = 3
# The best passages of a claim, whose numbers it may have calculated with.
_NEARBY = 3

# What each piece is. A model gets these even without coverage.
ROLES = QUESTION, CONTEXT, CLAIM, FIRST, PARTIAL = (
    "is_question",
    "is_context",
    "is_claim",
    "starts_line",
    "sees_a_part",
)


class Line(NamedTuple):
    """The question, some context, or a claim, of which a long one has several lines."""

    role: str
    pieces: Pieces
    hits: Sequence[Hit] = ()
    # The number of its claim among the task's.
    claim: int = -1


class Window(NamedTuple):
    """One input of the network: the evidence, the question and some claims, as word pieces."""

    ids: list[int]
    # Shape: (num_pieces, len(ROLES) + num_features)
    features: numpy.ndarray
    # Each line of a claim, with the places of its pieces in the window.
    lines: list[tuple[Line, slice]]
    passages: set[int]


class Windows:
    """Makes the windows of a task. `features` are the names of the coverage that a model takes."""

    def __init__(self, vocabulary: Vocabulary, features: Sequence[str]) -> None:
        self.vocabulary, self._names = vocabulary, [*ROLES, *features]
        self._evidence: WeakKeyDictionary[SourceIndex, Evidence] = WeakKeyDictionary()

    def of(self, task: Task, turns: Sequence[int] = ()) -> Iterator[Window]:
        """
        The task's windows: one if everything fits, or else one for each run of claims.

        A training row may be a dialogue. The claims whose numbers are `turns` are then questions.
        """
        if not task.claims:
            return
        if (evidence := self._evidence.get(task.sources)) is None:
            evidence = self._evidence[task.sources] = Evidence(task.sources, self.vocabulary)
        question = Line(QUESTION, _last(self.vocabulary.of(task.question), _LONGEST_QUESTION))
        lines = list(self._lines(task, question.pieces.words, evidence, turns))

        everything = [question, *self._context(task, lines[0]), *lines]
        room = _room(everything)
        if room >= 0 and (whole := evidence.whole(room)) is not None:
            yield self._window(task, everything, evidence, whole)
            return
        for run in _runs(lines):
            read = [question, *self._context(task, run[0]), *run]
            for chosen in _choices(task, evidence, run, _room(read)):
                yield self._window(task, read, evidence, chosen)

    def _lines(
        self, task: Task, asked: Sequence[str], evidence: Evidence, turns: Sequence[int]
    ) -> Iterator[Line]:
        """A line for each claim, or equal parts of a long one. `asked` are the question's words."""
        for number, claim in enumerate(task.claims):
            pieces = self.vocabulary.pieces(task.text, claim.span)
            if not pieces.ids:  # All of it is hidden, but each claim needs a finding.
                pieces = self.vocabulary.of(".")._replace(places=[claim.span])
            if number in turns:
                asked = pieces.words
                yield Line(QUESTION, _last(pieces, _LONGEST_QUESTION), (), number)
                continue
            num_lines = math.ceil(len(pieces.ids) / _LONGEST_RUN)
            size = math.ceil(len(pieces.ids) / num_lines)
            for start in range(0, len(pieces.ids), size):
                part = pieces.within(start, start + size)
                hits = ranked(part.words, asked, task, evidence.words)
                yield Line(CLAIM, part, hits, number)

    def _context(self, task: Task, first: Line) -> list[Line]:
        """What stands just before a run, and before that its heading or its table's header."""
        start = first.pieces.places[0].start
        before = Span(max(start - 10 * _LONGEST_CONTEXT, 0), start)
        found = [_last(self.vocabulary.pieces(task.text, before), _LONGEST_CONTEXT)]
        lead = task.claims[first.claim].lead
        if lead and (not found[0].ids or lead.start < found[0].places[0].start):
            lead = Span(lead.start, min(lead.end, lead.start + 10 * _LONGEST_CONTEXT))
            found.insert(0, self.vocabulary.pieces(task.text, lead).within(0, _LONGEST_CONTEXT))
        return [Line(CONTEXT, each) for each in found]

    def _window(
        self, task: Task, lines: list[Line], evidence: Evidence, chosen: set[int]
    ) -> Window:
        """The window that holds the `chosen` passages and then the lines."""
        vocabulary, index = self.vocabulary, task.sources
        read = _joined(evidence.read(chosen))
        is_partial = len(chosen) < len(index.passages) or len(read.ids) > _room(lines)
        read = read.within(0, _room(lines))
        answer = list(flatten(line.pieces.words for line in lines))
        marker = numpy.zeros((1, len(self._names)), numpy.float32)
        ids = [vocabulary.start, *read.ids, vocabulary.separator]
        covered = coverage.of_evidence(read.words, answer, index.terms, vocabulary)
        tables = [marker, self._table(read, covered), marker]

        asked: Sequence[str] = ()
        places = []
        for line in (each for each in lines if each.pieces.ids):
            best = [index.passages[hit.passage] for hit in line.hits[:_NEARBY]]
            nearby = [index.terms.words_of(passage.text) for passage in best]
            if line.role == QUESTION:
                asked = line.pieces.words
            around = coverage.Surroundings(index, evidence.words, read.words, nearby, asked)
            covered = coverage.of_claim(line.pieces.words, around, vocabulary)
            table = self._table(line.pieces, covered)
            table[:, ROLES.index(line.role)] = 1
            table[0, ROLES.index(FIRST)] = 1
            table[:, ROLES.index(PARTIAL)] = is_partial
            if line.role == CLAIM:
                places.append((line, slice(len(ids), len(ids) + len(table))))
            ids += line.pieces.ids
            tables.append(table)
        features = numpy.concatenate([*tables, marker])
        return Window([*ids, vocabulary.separator], features, places, chosen)

    def _table(self, pieces: Pieces, columns: coverage.Columns) -> numpy.ndarray:
        """A row of features for each piece, which are those of its word."""
        # The last row, which stays zero, is that of `NO_WORD`.
        by_word = numpy.zeros((len(pieces.words) + 1, len(self._names)), numpy.float32)
        for place, name in enumerate(self._names):
            if name in columns and pieces.words:
                by_word[:-1, place] = columns[name]
        return by_word[pieces.owners]


def _runs(lines: Sequence[Line]) -> Iterator[Sequence[Line]]:
    """The lines in groups that are short enough to be read together."""
    return constrained_batches(lines, _LONGEST_RUN, get_len=lambda line: len(line.pieces.ids))


def _choices(task: Task, evidence: Evidence, run: Sequence[Line], room: int) -> list[set[int]]:
    """The passages of each window that a run is read in."""
    whole: Optional[set[int]] = evidence.whole(room)
    if whole is not None:
        return [whole]
    if task.evidence == ALL:
        return list(evidence.in_turn(room))
    if not task.crosses_languages:  # Across languages the search is less sure, so more is read.
        room = min(room, _LEAST_EVIDENCE + 2 * sum(len(line.pieces.ids) for line in run))
    return [evidence.best([line.hits for line in run], room)]


def _room(lines: Sequence[Line]) -> int:
    """The pieces that these lines leave to the evidence."""
    return LONGEST_WINDOW - _MARKERS - sum(len(line.pieces.ids) for line in lines)


def _last(pieces: Pieces, most: int) -> Pieces:
    return pieces.within(max(len(pieces.ids) - most, 0), len(pieces.ids))


def _joined(parts: Sequence[Pieces]) -> Pieces:
    """Several stretches as one. The words of each are numbered on from those of the one before."""
    whole = Pieces([], [], [], [])
    for ids, places, words, owners in parts:
        whole.owners.extend(NO_WORD if n == NO_WORD else n + len(whole.words) for n in owners)
        whole.ids.extend(ids)
        whole.places.extend(places)
        whole.words.extend(words)
    return whole
