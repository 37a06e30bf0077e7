"""Rows that a program holds: a DataFrame, a `datasets.Dataset`, or mappings."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import IO, TYPE_CHECKING, Optional, Union

import numpy

from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.tables.columns import Columns
from allennlp_coverage.tables.records import Record, json_record

if TYPE_CHECKING:
    import pandas

Path = Union[str, "os.PathLike[str]"]
Data = Union[Path, Iterable[Path], "pandas.DataFrame", Iterable[Mapping[str, object]]]

# So many of a frame's rows are converted at a time.
_FRAME_ROWS = 10_000


def paths_of(data: Data) -> Optional[list[str]]:
    """The paths, if the data is a path or a list of paths. None if it is the rows themselves."""
    paths = list(data) if isinstance(data, (list, tuple)) else [data]
    if paths and all(isinstance(each, (str, os.PathLike)) for each in paths):
        return list(map(str, paths))
    return None


def mappings_of(data: Data) -> Iterator[Mapping[str, object]]:
    """The rows as dicts. A missing value is None, and a `ClassLabel`'s number is its name."""
    # Whoever has a frame has imported pandas, which an exported model does not need.
    loaded_pandas = sys.modules.get("pandas")
    if loaded_pandas and isinstance(data, loaded_pandas.DataFrame):
        yield from _frame_rows(data)
        return
    expected = "Expected a path, a DataFrame, a Dataset or a list of dicts"
    if isinstance(data, Mapping):
        raise InputError(f"{expected}, but found a mapping of {excerpt(list(data))}.")
    if not isinstance(data, Iterable):
        raise InputError(f"{expected}, but found {excerpt(data)}.")

    missing = getattr(loaded_pandas, "NA", None)
    classes = class_names(getattr(data, "features", None))
    # A `Dataset` may be set to give tensors.
    rows = data.with_format(None) if hasattr(data, "with_format") else data
    for number, row in enumerate(rows, start=1):
        where = f"row {number}"
        if not isinstance(row, Mapping):
            raise InputError(f"{where}: expected a dict, but found {excerpt(row)}.")
        values = {key: None if value is missing else value for key, value in row.items()}
        for key, names in classes.items():
            values[key] = class_name(row[key], names, where)
        yield values


def records_of(data: Data, columns: Columns) -> Iterator[Record]:
    """A record for each row of the `data` that a program holds in memory."""
    for number, row in enumerate(mappings_of(data), start=1):
        yield json_record(row, columns, f"row {number}")


def write_rows(data: Data, file: IO[bytes]) -> None:
    """
    Writes the rows of the `data` to a `file` as JSON Lines.

    They start with a byte-order mark, which outranks a reader's `encoding`.
    """
    file.write("\ufeff".encode())
    for row in mappings_of(data):
        line = json.dumps({str(key): value for key, value in row.items()}, default=_as_json)
        file.write(f"{line}\n".encode())


def class_names(features: object) -> dict[str, list[str]]:
    """By column, the names of a `ClassLabel`'s numbers, from `Features` or their JSON."""
    if not isinstance(features, dict):
        return {}
    classes = {}
    for column, kind in features.items():
        names = kind.get("names") if isinstance(kind, dict) else getattr(kind, "names", None)
        if isinstance(names, list):
            classes[column] = names
    return classes


def class_name(number: object, names: Sequence[str], where: str) -> object:
    """The name of a `ClassLabel`'s number. None for -1, which marks a row without a label."""
    if number is None or number == -1:
        return None
    if not isinstance(number, int) or not 0 <= number < len(names):
        raise InputError(f"{where}: the class {excerpt(number)} is none of {excerpt(names)}.")
    return names[number]


def _frame_rows(frame: "pandas.DataFrame") -> Iterator[dict[str, object]]:
    if not frame.columns.is_unique:
        name = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"The frame has two columns that are named {name!r}; rename one.")
    for start in range(0, len(frame), _FRAME_ROWS):
        part = frame.iloc[start : start + _FRAME_ROWS].astype(object)
        yield from part.where(part.notna(), None).to_dict("records")


def _as_json(value: object) -> object:
    """
    A value that `json` cannot write, as one that it can.

    An unknown object becomes a placeholder that is no text. So it is refused in a column that is
    needed, and does no harm in any other.
    """
    if isinstance(value, (numpy.ndarray, numpy.generic)):
        return value.tolist()
    if callable(dump := getattr(value, "model_dump", None)):  # LangChain's messages and documents.
        return dump()
    return {"type": type(value).__name__}
