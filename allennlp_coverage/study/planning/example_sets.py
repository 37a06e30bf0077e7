"""A development or test set. The study reads it itself, so every model gets the same examples."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy
from allennlp.common import Params

from allennlp_coverage.common import notices
from allennlp_coverage.common.configs import Config
from allennlp_coverage.common.fingerprints import fingerprint_files, key_of
from allennlp_coverage.data.readers.row_reader import Row, RowReader
from allennlp_coverage.data.text.overlap import plain_words, share_within
from allennlp_coverage.study.planning.tasks import NLI, Example, Task

# By the share of the hypothesis's words that the premise has. A bound belongs to the bin above it.
OVERLAP_BINS = ("0 to 19%", "20 to 39%", "40 to 59%", "60 to 79%", "80 to 99%", "100%")


@dataclass(frozen=True, eq=False)
class ExampleSet:
    name: str
    paths: list[str]
    # Those of `task.file_options` that are set.
    reader: Config
    task: Task

    @cached_property
    def rows(self) -> list[Row]:
        return list(self._reader().read_rows([*self.paths]))

    def rows_of_files(self) -> list[Row]:
        """With those that have no label, as `allennlp predict` answers them."""
        with notices.muted():
            return list(self._reader().for_prediction().read_rows([*self.paths]))

    def _reader(self) -> RowReader:
        return self.task.reader.from_params(Params(self.reader).duplicate())

    @cached_property
    def golds(self) -> list[Any]:
        return [example.gold for example in self.examples]

    @cached_property
    def examples(self) -> list[Example]:
        return list(map(self.task.to_example, self.rows))

    @cached_property
    def key(self) -> str:
        """Changes with the examples, but not with their file's name or layout."""
        return key_of([key_of([each.id, each.texts, each.gold]) for each in self.examples])

    @cached_property
    def files(self) -> dict[str, str]:
        return fingerprint_files(self.paths, "path")

    @cached_property
    def clusters(self) -> numpy.ndarray:
        """For each example, the number of its premise or passage, counted from 0."""
        numbers: dict[str, int] = {}
        return numpy.array([numbers.setdefault(e.source, len(numbers)) for e in self.examples])

    @cached_property
    def subsets(self) -> dict[str, list[int]]:
        """The indices of the examples behind each recall and each group's accuracy."""
        members: dict[str, list[int]] = {}
        for index, example in enumerate(self.examples):
            for name in example.breakdowns:
                members.setdefault(name, []).append(index)
        return dict(sorted(members.items()))

    @cached_property
    def by_overlap(self) -> dict[str, list[int]]:
        """For pairs, the indices of the examples in each of the `OVERLAP_BINS` that has any."""
        members: dict[str, list[int]] = {name: [] for name in OVERLAP_BINS}
        for index, example in enumerate(self.examples if self.task is NLI else ()):
            premise, hypothesis = map(plain_words, example.texts.values())
            members[OVERLAP_BINS[int(5 * share_within(hypothesis, premise))]].append(index)
        return {name: rows for name, rows in members.items() if rows}

    def count_shared(self, other: "ExampleSet") -> int:
        """How many of these examples have the texts of one of the other set's."""
        theirs = set(other._texts())
        return sum(texts in theirs for texts in self._texts())

    def _texts(self) -> Iterator[tuple[str, ...]]:
        return (tuple(example.texts.values()) for example in self.examples)
