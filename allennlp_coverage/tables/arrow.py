"""Parquet files and the folders that `datasets` saves, read a batch of rows at a time."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.tables.columns import Columns, name_key
from allennlp_coverage.tables.files import locate
from allennlp_coverage.tables.records import Record

if TYPE_CHECKING:
    import pyarrow

_BATCH_ROWS = 1024

# By column, the names of a `ClassLabel`'s numbers.
ClassNames = Mapping[str, Sequence[str]]


def read_parquet(path: str, columns: Columns) -> Iterator[Record]:
    import pyarrow.parquet

    try:
        # With a buffer, it reads a row group page by page instead of all at once.
        with pyarrow.parquet.ParquetFile(
            locate(path)[0], buffer_size=2**20, pre_buffer=False
        ) as file:
            schema = file.schema_arrow
            names = _column_names(path, schema.names, columns)
            stored = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
            batches = file.iter_batches(
                _BATCH_ROWS, columns=[*{*names.values()}], use_threads=False
            )
            classes = class_names(stored.get("info", {}).get("features"))
            yield from _records(path, batches, names, classes)
    except FileNotFoundError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as Parquet: {error}") from None


def read_dataset_folder(path: str, columns: Columns) -> Iterator[Record]:
    folder = locate(path)[0]
    if splits := sorted(each.parent.name for each in folder.glob("*/state.json")):
        raise InputError(
            f"{path} holds the splits {excerpt(splits)}. Name one, as in {Path(path, splits[0])}."
        )
    if not (folder / "state.json").exists():
        raise InputError(f"{path} is a folder that `save_to_disk` did not write. Name its files.")
    import datasets
    import pyarrow

    try:
        dataset = datasets.load_from_disk(str(folder), keep_in_memory=False)
        names = _column_names(path, dataset.column_names, columns)
        batches = dataset.with_format("arrow").iter(_BATCH_ROWS)
        yield from _records(path, batches, names, class_names(dataset.features))
    except (pyarrow.ArrowException, OSError, ValueError, KeyError) as error:
        raise InputError(f"{path}: cannot be read as a saved data set: {error}") from None


def class_names(features: object) -> ClassNames:
    """`features` is a `datasets.Features`, or the JSON that it is stored as."""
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


def _column_names(path: str, header: list[str], columns: Columns) -> dict[str, str]:
    """By field."""
    by_position = columns.positions and not columns.is_header(header)
    places = columns.locate(columns.numbered(len(header)) if by_position else header, path)
    return {field: header[index] for field, index in places.items()}


def _records(
    path: str, batches: Iterable["pyarrow.Table"], names: dict[str, str], classes: ClassNames
) -> Iterator[Record]:
    number, keys = 0, {field: name_key(name) for field, name in names.items()}
    for batch in batches:
        for cells in zip(*(batch.column(name).to_pylist() for name in names.values()), strict=True):
            number += 1
            where, values = f"{path}, row {number}", dict(zip(names, cells, strict=True))
            for field, name in names.items() if classes else ():
                if name in classes:
                    values[field] = class_name(values[field], classes[name], where)
            yield Record(where, values, keys)
