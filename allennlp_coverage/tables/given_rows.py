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

_FRAME_ROWS = 10_000


def paths_of(data: Data) -> Optional[list[str]]:
    """None unless it is a path, or a list of them."""
    paths = list(data) if isinstance(data, (list, tuple)) else [data]
    if paths and all(isinstance(each, (str, os.PathLike)) for each in paths):
        return list(map(str, paths))
    return None


def mappings_of(data: Data) -> Iterator[Mapping[str, object]]:
    """A gap in a frame becomes None, and the number of a `ClassLabel` its name."""
    # Whoever has a frame has imported pandas, which an exported model does not need.
    frames = sys.modules.get("pandas")
    if frames and isinstance(data, frames.DataFrame):
        yield from _frame_rows(data)
        return
    if isinstance(data, Mapping) or not isinstance(data, Iterable):
        found = (
            f"a mapping of {excerpt(list(data))}" if isinstance(data, Mapping) else excerpt(data)
        )
        raise InputError(
            f"Expected a path, a DataFrame, a Dataset or a list of dicts, but found {found}."
        )
    classes = class_names(getattr(data, "features", None))
    rows = data.with_format(None) if hasattr(data, "with_format") else data
    for number, row in enumerate(rows, start=1):
        where = f"row {number}"
        if not isinstance(row, Mapping):
            raise InputError(f"{where}: expected a dict, but found {excerpt(row)}.")
        named = {key: class_name(row[key], names, where) for key, names in classes.items()}
        gap = getattr(frames, "NA", None)
        yield {key: None if value is gap else value for key, value in row.items()} | named


def records_of(data: Data, columns: Columns) -> Iterator[Record]:
    """A record for each of the rows that a program holds."""
    for number, row in enumerate(mappings_of(data), start=1):
        yield json_record(row, columns, f"row {number}")


def write_rows(data: Data, file: IO[bytes]) -> None:
    """As JSON Lines, whose byte-order mark outranks a reader's `encoding`."""
    file.write("\ufeff".encode())
    for row in mappings_of(data):
        line = json.dumps({str(key): value for key, value in row.items()}, default=_as_json)
        file.write(f"{line}\n".encode())


def class_names(features: object) -> dict[str, list[str]]:
    """By column, the names of a `ClassLabel`'s numbers, from `Features` or their JSON."""
    found = {
        column: kind.get("names") if isinstance(kind, dict) else getattr(kind, "names", None)
        for column, kind in (features.items() if isinstance(features, dict) else ())
    }
    return {column: names for column, names in found.items() if isinstance(names, list)}


def class_name(number: object, names: Sequence[str], where: str) -> object:
    """`datasets` marks a row without a label by -1."""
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
    """What is no text stays none, so it is refused where it is needed and harms nowhere else."""
    if isinstance(value, (numpy.ndarray, numpy.generic)):
        return value.tolist()
    if callable(dump := getattr(value, "model_dump", None)):  # LangChain's messages and documents.
        return dump()
    return {"type": type(value).__name__}
