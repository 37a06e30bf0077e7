"""Where a model's rows come from: its own files, other files, or a program."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Optional, Union

from more_itertools import always_iterable

from allennlp_coverage.common.drafts import scratch_folder
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.files import is_stream
from allennlp_coverage.rows.pairs import NliPair
from allennlp_coverage.rows.questions import QaQuestion
from allennlp_coverage.rows.schema import Options, Schema, mentioning
from allennlp_coverage.rows.splits import is_seen, leak_keys
from allennlp_coverage.tables.given_rows import Data, paths_of, write_rows
from allennlp_coverage.tables.records import METRICS, SHARED, RowAccount, json_record

Row = Union[NliPair, QaQuestion]


@dataclass
class Part:
    """A path or a list of paths, with what it is read for. A loader hands it on as it is."""

    paths: Any
    purpose: Optional[str]
    # By `leak_keys`: the rows to leave out, and where to note those that are read.
    without: Collection[bytes] = frozenset()
    seen: Optional[set[bytes]] = None
    # The metrics that count what is left out, once this process has read it to its end.
    left_out: Optional[dict[str, int]] = None

    def __str__(self) -> str:
        return str(self.paths)

    @property
    def is_stream(self) -> bool:
        """A pipe can be read only once."""
        names = map(str, always_iterable(self.paths))
        return any(is_stream(name) and not os.path.isdir(name) for name in names)


@dataclass(frozen=True)
class RowSource:
    schema: Schema[Any]
    # The options that a file was read with in training, or None if it is not the model's own.
    own_options: Optional[Callable[[str], Optional[Options]]] = None
    # Where a user overrides them.
    config_key: str = "validation_dataset_reader"
    given: Options = field(default_factory=dict)

    def with_options(self, options: Optional[Options]) -> "RowSource":
        """A source that reads every file with these options, whatever it was trained with."""
        options = options or {}
        known = self.schema.user_options()
        if not options.keys() <= set(known):
            raise InputError(f"reader takes {', '.join(known)}, not {list(options)}.")
        return replace(self, schema=self.schema.with_options(**options), given=self.given | options)

    def for_prediction(self) -> "RowSource":
        return replace(self, schema=self.schema.with_options(predicting=True))

    def parse(self, values: Mapping[str, object], where: str = "the input") -> Row:
        return self.schema.parse(json_record(values, self.schema.columns, where))

    def rows(self, data: Data) -> Iterator[Row]:
        """Of files or of a program, as they come."""
        if (paths := paths_of(data)) is not None:
            yield from self.read(Part(paths, None))
            return
        with mentioning(self.schema.trained_with, self.config_key):
            yield from self.schema.parse_given(data)

    def read(self, part: Part) -> Iterator[Row]:
        if isinstance(part.paths, dict) or not part.paths:
            raise InputError(f"Expected a file or a list of files, but found {part.paths!r}.")
        counts: Counter[str] = Counter()
        for path in map(str, always_iterable(part.paths)):
            own, account = self.own_options and self.own_options(path), RowAccount(path)
            schema = self.schema.with_options(**own | self.given) if own else self.schema
            with mentioning(schema.trained_with, self.config_key):
                for row in schema.read(path, part.purpose, account):
                    if part.without and is_seen(leak_keys(row), part.without):
                        counts[METRICS[SHARED]] += 1
                    else:
                        yield row
            counts += account.metrics()
        total = sum(count for name, count in counts.items() if name.startswith("left_out_"))
        part.left_out = {"left_out": total, **counts}


@contextmanager
def as_part(data: Data, purpose: str) -> Iterator[Part]:
    """A program's rows become a file, so that they are chosen and counted as a file's are."""
    if (paths := paths_of(data)) is not None:
        yield Part(paths, purpose)
        return
    with scratch_folder() as scratch:
        with open(path := os.path.join(scratch, "rows"), "wb") as file:
            write_rows(data, file)
        try:
            yield Part(path, purpose)
        except InputError as error:
            text = str(error).replace(f"{path}, line", "row").replace(path, "The rows")
            raise InputError(text) from None
