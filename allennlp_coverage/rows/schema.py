"""What all schemas share, and which of a reader's options hold for which files."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Generic, Optional, TypeVar, Union

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.notices import warn
from allennlp_coverage.rows.splits import ALL, in_split
from allennlp_coverage.tables.columns import Columns
from allennlp_coverage.tables.files import DEFAULT_ENCODING
from allennlp_coverage.tables.given_rows import Data, records_of
from allennlp_coverage.tables.layouts import read_records
from allennlp_coverage.tables.records import Record, RowAccount
from allennlp_coverage.tables.values import category

# These say how one file is written.
FILE_OPTIONS = ("columns", "encoding", "label_map", "numeric_labels")
# These chose rows for one purpose, so they hold for no other, even in the same file.
ROW_OPTIONS = ("split", "max_instances", "sample")
# Pairs are grouped by these columns by default, if a file has them.
GROUP_COLUMNS = ("genre", "category", "heuristic", "subcase")

Options = dict[str, Any]


def file_options(reader: Mapping[str, Any]) -> Options:
    """Those of a reader's options that say how its files are written."""
    return {name: reader[name] for name in FILE_OPTIONS if reader.get(name)}


def for_other_files(stored: Mapping[str, Any], given: Mapping[str, Any]) -> Options:
    """
    The options with which a trained model's reader reads other files than its own.

    The `stored` options that described its own files move into `trained_with`, and those that chose
    their rows are dropped. The options that the user has `given` are added.
    """
    kept = {key: stored[key] for key in stored if key not in (*FILE_OPTIONS, *ROW_OPTIONS)}
    earlier = {key: value for key, value in file_options(stored).items() if key not in given}
    return {**kept, "trained_with": earlier, **given}


@contextmanager
def mentioning(trained_with: object, key: str = "validation_dataset_reader") -> Iterator[None]:
    """Adds to an error in the block how to apply `trained_with` to the reader under `key`."""
    try:
        yield
    except InputError as error:
        if not isinstance(trained_with, Mapping) or not trained_with:
            raise
        overrides = json.dumps({f"{key}.{name}": value for name, value in trained_with.items()})
        raise InputError(
            f"{error} The options of the training data describe its files alone. If they hold "
            f"here too, give -o '{overrides}', or in Python and in a study's set the same "
            "options as `reader`."
        ) from None


Row = TypeVar("Row")
Self = TypeVar("Self", bound="Schema[Any]")


@dataclass
class Schema(Generic[Row]):
    """
    Reads files as rows of one kind, such as pairs. It is the part of a reader that needs no torch.

    A subclass calls `_find_columns` once it is made, and defines `parse` and `read`.
    """

    # The reader's option `columns`. The attribute `columns` is the `Columns` that is made of it.
    own_names: Optional[Mapping[str, Union[int, str]]] = None
    encoding: str = DEFAULT_ENCODING
    split: Optional[str] = None
    skip_empty: bool = False
    # If the file is not one of the model's own, the options that described those.
    trained_with: Optional[Mapping[str, Any]] = None
    # Prediction needs no labels or answers, and leaves out no row.
    predicting: bool = False
    group_columns: Sequence[str] = ()

    def with_options(self: Self, **options: Any) -> Self:
        """A copy with other options, which are named as a reader names them."""
        if "columns" in options:
            options["own_names"] = options.pop("columns")
        return replace(self, **options)

    def user_options(self) -> list[str]:
        """The options that a user may give for a file when a trained model reads it."""
        names = (*FILE_OPTIONS, "split", "ranking")
        return [name for name in names if name == "columns" or hasattr(self, name)]

    def parse(self, record: Record) -> Row:
        """What one record means."""
        raise NotImplementedError

    def read(
        self, path: str, purpose: Optional[str] = None, account: Optional[RowAccount] = None
    ) -> Iterator[Row]:
        """A file's usable rows that serve the `purpose`. The `account` is told of the others."""
        raise NotImplementedError

    def completed(self, records: Iterable[Record]) -> Iterator[Record]:
        """The records, each with what only the others can tell of it, such as what a 2 means."""
        return iter(records)

    def parse_given(self, data: Data) -> Iterator[Row]:
        """Parses the rows that a program holds."""
        return map(self.parse, self.completed(records_of(data, self.columns)))

    def records(self, path: str, purpose: Optional[str], account: RowAccount) -> Iterator[Record]:
        """
        The `completed` records of the file at `path` that serve the `purpose`.

        `account` counts the rows that are left out.
        """
        split = self.split
        if self.predicting and not split:
            split = ALL
        fields: set[str] = set()
        for record in in_split(self.completed(self._of_file(path)), split, purpose, account):
            fields.update(record.values)
            yield record
        if fields and not self.predicting:
            self._check_groups(path, fields)

    def _check_groups(self, path: str, fields: set[str]) -> None:
        """Complains of each group that the user has named, and that is not among the `fields`."""
        group = (self.own_names or {}).get("group")
        if group is not None and "group" not in fields:
            raise InputError(f"{path} has no column {group!r}, which `columns` names as the group.")
        for field, name in self._group_fields.items():
            if field not in fields and name not in GROUP_COLUMNS:
                warn(f"{path} has no column {name!r}, which `group_columns` names.")

    def written(self, path: str, purpose: str) -> Iterator[Record]:
        """A file's records that serve the `purpose`, as they are written and not `completed`."""
        return in_split(self._of_file(path), self.split, purpose, RowAccount(path))

    def _of_file(self, path: str) -> Iterator[Record]:
        return read_records(path, self.columns, self.encoding)

    def _find_columns(
        self,
        usual: Mapping[str, Sequence[str]],
        companions: Optional[Mapping[str, str]] = None,
        spares: Optional[Mapping[str, str]] = None,
    ) -> None:
        """Makes `columns`, for the `usual` fields and the groups. See `Columns` for the rest."""
        if isinstance(self.group_columns, str):
            raise InputError(f"group_columns must be a list, such as [{self.group_columns!r}].")
        # By field, the name of each of the `group_columns`.
        self._group_fields = {f"group {name}": category(name) for name in self.group_columns}
        names = {**usual, "group": ()}
        names |= {field: [name] for field, name in self._group_fields.items()}
        self.columns = Columns(
            names,
            self.own_names or {},
            lenient=self.predicting,
            companions=companions,
            trained_with=(self.trained_with or {}).get("columns"),
            spares=spares,
        )

    def _groups(self, record: Record) -> dict[str, str]:
        """The row's value in each of the `group_columns` that it fills, by the column's name."""
        values = record.values
        return {
            name: value
            for field, name in self._group_fields.items()
            if field in values and (value := category(values[field]))
        }

    def _cluster(self, record: Record) -> str:
        """The row's value in the column `group`. Rows that share one are not independent."""
        return category(record.values.get("group"))
