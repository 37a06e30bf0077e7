"""What the schemas of pairs and of questions share."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Generic, Optional, TypeVar, Union

from allennlp_coverage.data.formats.columns import Columns
from allennlp_coverage.data.formats.files import DEFAULT_ENCODING
from allennlp_coverage.data.formats.given_rows import Data, mappings_of
from allennlp_coverage.data.formats.layouts import read_records
from allennlp_coverage.data.formats.records import Record, json_record
from allennlp_coverage.data.formats.row_account import RowAccount
from allennlp_coverage.data.rows.splits import ALL, in_split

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

    def with_options(self: Self, **options: Any) -> Self:
        """Takes them by a reader's names."""
        if "columns" in options:
            options["own_names"] = options.pop("columns")
        return replace(self, **options)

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
        numbered = enumerate(mappings_of(data), start=1)
        records = (json_record(row, self.columns, f"row {number}") for number, row in numbered)
        return map(self.parse, self.completed(records))

    def records(self, path: str, purpose: Optional[str], account: RowAccount) -> Iterator[Record]:
        found = self.completed(read_records(path, self.columns, self.encoding))
        return in_split(found, self.split or (ALL if self.predicting else None), purpose, account)

    def _find_columns(
        self, usual: Mapping[str, Iterable[str]], companions: Optional[Mapping[str, str]] = None
    ) -> None:
        names = {field: list(each) for field, each in usual.items()}
        inherited = (self.trained_with or {}).get("columns")
        self.columns = Columns(names, self.own_names or {}, self.predicting, companions, inherited)
