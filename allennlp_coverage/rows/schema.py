"""What the schemas of pairs and of questions share, and whose files their options describe."""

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
GROUP_COLUMNS = ("genre", "category", "heuristic", "subcase")

Options = dict[str, Any]


def file_options(reader: Mapping[str, Any]) -> Options:
    return {name: reader[name] for name in FILE_OPTIONS if reader.get(name)}


def for_other_files(stored: Mapping[str, Any], given: Mapping[str, Any]) -> Options:
    """A reader's options for files that it was not made for, with those `given` for them."""
    kept = {key: stored[key] for key in stored if key not in (*FILE_OPTIONS, *ROW_OPTIONS)}
    earlier = {key: value for key, value in file_options(stored).items() if key not in given}
    return {**kept, "trained_with": earlier, **given}


@contextmanager
def mentioning(trained_with: object, key: str = "validation_dataset_reader") -> Iterator[None]:
    """An error within the block also says how to apply the options that were not applied."""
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
    """A reader's options that give a file its meaning. Prediction needs nothing gold."""

    own_names: Optional[Mapping[str, Union[int, str]]] = None
    encoding: str = DEFAULT_ENCODING
    split: Optional[str] = None
    skip_empty: bool = False
    # For another file than the model's own: the options that described those.
    trained_with: Optional[Mapping[str, Any]] = None
    predicting: bool = False
    group_columns: Sequence[str] = ()

    def with_options(self: Self, **options: Any) -> Self:
        """Takes them by a reader's names."""
        if "columns" in options:
            options["own_names"] = options.pop("columns")
        return replace(self, **options)

    def user_options(self) -> list[str]:
        """The options that a user may give for a file when a trained model reads it."""
        names = (*FILE_OPTIONS, "split", "ranking")
        return [name for name in names if name == "columns" or hasattr(self, name)]

    def parse(self, record: Record) -> Row:
        raise NotImplementedError

    def read(
        self, path: str, purpose: Optional[str] = None, account: Optional[RowAccount] = None
    ) -> Iterator[Row]:
        """The rows that serve the `purpose`. The `account` is told of the others."""
        raise NotImplementedError

    def completed(self, records: Iterable[Record]) -> Iterator[Record]:
        """Each record with what only the others can tell of it."""
        return iter(records)

    def parse_given(self, data: Data) -> Iterator[Row]:
        """The rows that a program holds."""
        return map(self.parse, self.completed(records_of(data, self.columns)))

    def records(self, path: str, purpose: Optional[str], account: RowAccount) -> Iterator[Record]:
        found, fields = self.completed(self._of_file(path)), set[str]()
        split = self.split or (ALL if self.predicting else None)
        for record in in_split(found, split, purpose, account):
            fields.update(record.values)
            yield record
        if self.predicting or not fields:
            return
        if "group" not in fields and (name := (self.own_names or {}).get("group")) is not None:
            raise InputError(f"{path} has no column {name!r}, which `columns` names as the group.")
        for field, name in self._group_fields.items():
            if field not in fields and name not in GROUP_COLUMNS:
                warn(f"{path} has no column {name!r}, which `group_columns` names.")

    def written(self, path: str, purpose: str) -> Iterator[Record]:
        """The records that serve the `purpose`, not `completed`."""
        return in_split(self._of_file(path), self.split, purpose, RowAccount(path))

    def _of_file(self, path: str) -> Iterator[Record]:
        return read_records(path, self.columns, self.encoding)

    def _find_columns(
        self,
        usual: Mapping[str, Sequence[str]],
        companions: Optional[Mapping[str, str]] = None,
        spares: Optional[Mapping[str, str]] = None,
    ) -> None:
        if isinstance(self.group_columns, str):
            raise InputError(f"group_columns must be a list, such as [{self.group_columns!r}].")
        self._group_fields = {f"group {name}": category(name) for name in self.group_columns}
        names = {**usual, "group": ()}
        names |= {field: [name] for field, name in self._group_fields.items()}
        inherited = (self.trained_with or {}).get("columns")
        self.columns = Columns(
            names, self.own_names or {}, self.predicting, companions, inherited, spares=spares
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
