"""A task, and its development and test sets. Every model gets the same examples."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Optional

import numpy
from allennlp.common import Params
from more_itertools import flatten

from allennlp_coverage.common import notices
from allennlp_coverage.configs import Config
from allennlp_coverage.data.document_reader import DocumentsReader
from allennlp_coverage.data.readers import NliReader, Part, QaReader, Row, RowReader
from allennlp_coverage.fingerprints import fingerprint_files, key_of
from allennlp_coverage.predictors.rows import NliPredictor, QaPredictor, RowPredictor
from allennlp_coverage.rows.pairs import Listed, NliPair
from allennlp_coverage.rows.questions import QaQuestion
from allennlp_coverage.rows.splits import TEST, is_seen, leak_keys
from allennlp_coverage.scoring.intervals import cluster_numbers
from allennlp_coverage.scoring.metrics import NO_ANSWER, breakdowns
from allennlp_coverage.scoring.pairs import as_two_way
from allennlp_coverage.scoring.ranking import RANKING_METRICS, Lists
from allennlp_coverage.tables.records import METRICS, SHARED

CALIBRATED = "calibrated_accuracy"


class Example(NamedTuple):
    """A pair or a question, in the form that all tasks share."""

    id: object
    # By name, in the order of a reader's `text_to_instance`.
    texts: dict[str, str]
    gold: Any
    # Examples that share it are not independent: their group, question, premise or passage.
    cluster: object
    groups: Mapping[str, str]
    listed: Optional[Listed] = None

    @property
    def question(self) -> Optional[str]:
        """The question whose list it is in, or None if it is not ranked."""
        return None if self.listed is None else self.listed.question


class Task(NamedTuple):
    """How the sets of one kind of study are read, answered and scored."""

    name: str
    reader: type[RowReader]
    # The reader's options that decide what a file means, whatever the model.
    file_options: tuple[str, ...]
    to_example: Callable[[Any], Example]
    predictor: type[RowPredictor]
    metrics: tuple[str, ...]
    default_metrics: tuple[str, ...]
    select_by: str


def _nli_example(row: NliPair) -> Example:
    texts = {"premise": row.premise, "hypothesis": row.hypothesis}
    cluster = _cluster(row.cluster, row.question or row.premise)
    return Example(row.id, texts, row.label, cluster, row.groups, row.listed)


def _qa_example(row: QaQuestion) -> Example:
    texts = {"question": row.question, "passage": row.passage}
    return Example(row.id, texts, row.golds, _cluster(row.cluster, row.passage), row.groups)


def _cluster(group: Optional[str], text: str) -> object:
    """A row's group, or else its text. The group is wrapped, so that it never equals a text."""
    return (group,) if group else text


NLI = Task(
    name="nli",
    reader=NliReader,
    file_options=(
        "columns",
        "group_columns",
        "numeric_labels",
        "label_map",
        "labels",
        "split",
        "encoding",
        "skip_empty",
        "ranking",
    ),
    to_example=_nli_example,
    predictor=NliPredictor,
    metrics=("accuracy", "auc", "macro_f1", "ece", CALIBRATED),
    default_metrics=("accuracy", "auc"),
    select_by="accuracy",
)
QA = Task(
    name="qa",
    reader=QaReader,
    file_options=("columns", "group_columns", "encoding", "split", "skip_empty"),
    to_example=_qa_example,
    predictor=QaPredictor,
    metrics=("em", "f1", "raw_em"),
    default_metrics=("em", "f1"),
    select_by="f1",
)
CHECK = NLI._replace(
    name="check",
    reader=DocumentsReader,
    file_options=("columns", "group_columns", "numeric_labels", "split", "encoding"),
)
RANKING = NLI._replace(
    name="ranking",
    metrics=(*RANKING_METRICS, *NLI.metrics),
    default_metrics=RANKING_METRICS,
    select_by="map",
)
TASKS = {task.name: task for task in (NLI, RANKING, QA, CHECK)}


@dataclass(frozen=True, eq=False)
class ExampleSet:
    """
    A development or test set.

    Models answer all of its `rows`. Its `examples` are the rows that are scored, which leaves out
    those that a run has seen.
    """

    name: str
    paths: list[str]
    # Those of `task.file_options` that are set.
    reader: Config
    task: Task
    # `VALIDATION` or `TEST`, which tells which split of a file is meant.
    purpose: str = TEST
    # The places of the rows that a run has seen. Models answer them too, but no score counts them.
    shared: frozenset[int] = frozenset()
    # How many of the scored rows are training rows, in a development set that has few others.
    num_seen: int = 0
    # A model of two classes is among those compared, so all are scored as it must be.
    two_way: bool = False

    @cached_property
    def _read(self) -> tuple[list[Row], dict[str, int]]:
        """The rows, and the reader's counts of those that it left out."""
        reader = self._reader()
        part = Part([*self.paths], self.purpose)
        return list(reader.read_rows(part)), reader.left_out(part)

    @property
    def rows(self) -> list[Row]:
        """The rows that a model answers."""
        rows, _ = self._read
        return rows

    @property
    def left_out(self) -> dict[str, int]:
        """How many rows of its files are not scored: in all, and for each cause that has any."""
        _, left_out_by_reader = self._read
        counts = Counter(left_out_by_reader)
        counts["left_out"] += len(self.shared)
        counts[METRICS[SHARED]] += len(self.shared)
        return {name: count for name, count in counts.items() if count or name == "left_out"}

    def scored_as(self, **changes: Any) -> "ExampleSet":
        """A copy with other values for the fields that say how it is scored."""
        changed = replace(self, **changes)
        # These cached properties stay true, so the files need not be read again.
        vars(changed).update(_read=self._read, key=self.key, files=self.files)
        return changed

    @cached_property
    def scored(self) -> list[int]:
        """The places of `examples` among `rows`."""
        return [index for index in range(len(self.rows)) if index not in self.shared]

    def rows_of_files(self) -> list[Row]:
        """All rows that `allennlp predict` would answer, with those that have no label."""
        with notices.muted():
            return list(self._reader().for_prediction().read_rows([*self.paths]))

    def _reader(self) -> RowReader:
        return self.task.reader.from_params(Params(self.reader).duplicate())

    @cached_property
    def golds(self) -> list[Any]:
        return [example.gold for example in self.examples]

    @cached_property
    def has_unanswerable(self) -> bool:
        """Whether some question has no answer, so that SQuAD 2.0's rules hold."""
        return NO_ANSWER in self.golds

    @cached_property
    def examples(self) -> list[Example]:
        """The rows that are scored."""
        rows: list[Any] = [self.rows[index] for index in self.scored]
        if self.two_way:
            rows = [row._replace(label=as_two_way(row.label)) for row in rows]
        return list(map(self.task.to_example, rows))

    @cached_property
    def key(self) -> str:
        """A fingerprint of the rows. It does not depend on their file's name or layout."""
        examples = map(self.task.to_example, self.rows)
        return key_of([key_of([each.id, each.texts, each.gold]) for each in examples])

    @cached_property
    def files(self) -> dict[str, str]:
        return fingerprint_files(self.paths, "path")

    @cached_property
    def clusters(self) -> numpy.ndarray:
        """For each example, the number of its cluster, counted from 0."""
        return cluster_numbers(example.cluster for example in self.examples)

    @cached_property
    def subsets(self) -> dict[str, list[int]]:
        """The indices of the examples behind each recall and each group's accuracy."""
        if self.task is QA:
            return {}
        members: dict[str, list[int]] = {}
        for index, example in enumerate(self.examples):
            for name in breakdowns(example.gold, example.groups):
                members.setdefault(name, []).append(index)
        return dict(sorted(members.items()))

    @cached_property
    def lists(self) -> Optional[Lists]:
        """Its ranked lists. None unless its rows are ranked, and some list has a right answer."""
        places = [example.listed for example in self.examples]
        if not any(places):
            return None
        lists = Lists(self.golds, places)
        return lists if lists.rows else None

    @cached_property
    def units(self) -> Sequence[int]:
        """
        For each unit, the index of the example that stands for it.

        A unit is what a model can get right or wrong: an example, or in ranking a whole list. The
        right answer whose text sorts first stands for a list, whatever the order of its rows.
        """
        if self.lists is None:
            return range(len(self.examples))
        units = []
        for rows in self.lists.rows:
            right = [row for row in rows if self.lists.relevant[row]]
            units.append(min(right, key=lambda row: self.examples[row].texts["premise"]))
        return units

    @cached_property
    def leak_keys(self) -> list[tuple[bytes, ...]]:
        return list(map(leak_keys, self.rows))

    def count_units(self, indices: list[int]) -> int:
        """How many examples these are, or in ranking how many lists they make."""
        if self.lists:
            return len({self.examples[index].question for index in indices})
        return len(indices)

    def count_shared(self, other: "ExampleSet") -> int:
        """How many of the scored examples share a leak key with a row of the `other` set."""
        theirs = set(flatten(other.leak_keys))
        return sum(is_seen(self.leak_keys[index], theirs) for index in self.scored)
