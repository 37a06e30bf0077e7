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
    # A row is left out if one of its `leak_keys` is among these.
    without: Collection[bytes] = frozenset()
    # If there is this set, the reader adds the `leak_keys` of each row to it.
    seen: Optional[set[bytes]] = None
    # The metrics that count what is left out, once this process has read all of the files.
    left_out: Optional[dict[str, int]] = None

    def __str__(self) -> str:
        return str(self.paths)

    @property
    def is_stream(self) -> bool:
        """Whether any of the paths is a pipe, which can be read only once."""
        names = map(str, always_iterable(self.paths))
        return any(is_stream(name) and not os.path.isdir(name) for name in names)


@dataclass(frozen=True)
class RowSource:
    """Reads rows for a model, and applies the options of its training to its own files alone."""

    # With the options for any other file.
    schema: Schema[Any]
    # Gives the options that a path was read with in training, or None if it is not the model's own.
    own_options: Optional[Callable[[str], Optional[Options]]] = None
    # For messages, the reader's key in the config, under which a user overrides its options.
    config_key: str = "validation_dataset_reader"
    # The user's options, which hold for every file.
    given: Options = field(default_factory=dict)

    def with_options(self, options: Optional[Options]) -> "RowSource":
        """A source that reads every file with these options, whatever it was trained with."""
        options = options or {}
        known = self.schema.user_options()
        if not options.keys() <= set(known):
            raise InputError(f"reader takes {', '.join(known)}, not {list(options)}.")
        return replace(self, schema=self.schema.with_options(**options), given=self.given | options)

    def for_prediction(self) -> "RowSource":
        """A source that needs no labels or answers, and leaves out no row."""
        return replace(self, schema=self.schema.with_options(predicting=True))

    def parse(self, values: Mapping[str, object], where: str = "the input") -> Row:
        """One row, from its values by column."""
        return self.schema.parse(json_record(values, self.schema.columns, where))

    def rows(self, data: Data) -> Iterator[Row]:
        """The rows of some files or those that a program holds, one at a time."""
        if (paths := paths_of(data)) is not None:
            yield from self.read(Part(paths, None))
            return
        with mentioning(self.schema.trained_with, self.config_key):
            yield from self.schema.parse_given(data)

    def read(self, part: Part) -> Iterator[Row]:
        """The rows of the part's files. After the last one, its `left_out` is filled in."""
        if isinstance(part.paths, dict) or not part.paths:
            raise InputError(f"Expected a file or a list of files, but found {part.paths!r}.")
        counts: Counter[str] = Counter()
        for path in map(str, always_iterable(part.paths)):
            schema, account = self._schema_for(path), RowAccount(path)
            with mentioning(schema.trained_with, self.config_key):
                for row in schema.read(path, part.purpose, account):
                    if part.without and is_seen(leak_keys(row), part.without):
                        counts[METRICS[SHARED]] += 1
                    else:
                        yield row
            counts += account.metrics()
        total = sum(count for name, count in counts.items() if name.startswith("left_out_"))
        part.left_out = {"left_out": total, **counts}

    def _schema_for(self, path: str) -> Schema[Any]:
        in_training = self.own_options(path) if self.own_options else None
        if not in_training:
            return self.schema
        return self.schema.with_options(**(in_training | self.given))


@contextmanager
def as_part(data: Data, purpose: str) -> Iterator[Part]:
    """
    The data as files to read for the `purpose`.

    A program's rows are written to a temporary file, so that they are chosen and counted as any
    file's are. Errors then name the row, and not that file.
    """
    if (paths := paths_of(data)) is not None:
        yield Part(paths, purpose)
        return
    with scratch_folder() as scratch:
        path = os.path.join(scratch, "rows")
        with open(path, "wb") as file:
            write_rows(data, file)
        try:
            yield Part(path, purpose)
        except InputError as error:
            text = str(error).replace(f"{path}, line", "row").replace(path, "The rows")
            raise InputError(text) from None
