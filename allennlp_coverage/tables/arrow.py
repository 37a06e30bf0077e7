"""The records of a Parquet file or a saved `datasets.Dataset`, read a batch at a time by Arrow."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.common.installation import require
from allennlp_coverage.tables.columns import OTHERS, Columns, name_key
from allennlp_coverage.tables.files import locate
from allennlp_coverage.tables.given_rows import class_name, class_names
from allennlp_coverage.tables.records import Record

_BATCH_ROWS = 1024


class _Selection(NamedTuple):
    """The names of the columns to read."""

    by_field: dict[str, str]
    # Those that a record keeps under `OTHERS`.
    others: list[str]

    @property
    def names(self) -> list[str]:
        return list({*self.by_field.values(), *self.others})


def read_parquet(path: str, columns: Columns) -> Iterator[Record]:
    """The records of a Parquet file. Only the columns that they need are read."""
    require("pyarrow", "A Parquet file", "pyarrow")
    import pyarrow.parquet

    local, _ = locate(path)
    try:
        # With a buffer, it reads a row group page by page instead of all at once.
        with pyarrow.parquet.ParquetFile(local, buffer_size=2**20, pre_buffer=False) as file:
            schema = file.schema_arrow
            selection = _select(path, schema.names, columns)
            stored = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
            features = stored.get("info", {}).get("features")
            batches = file.iter_batches(_BATCH_ROWS, columns=selection.names, use_threads=False)
            yield from _records(path, batches, selection, features)
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as Parquet: {error}") from None


def read_saved_dataset(path: str, columns: Columns) -> Iterator[Record]:
    """The records of a folder that `save_to_disk` of `datasets` wrote."""
    folder, _ = locate(path)
    if splits := sorted(state.parent.name for state in folder.glob("*/state.json")):
        raise InputError(
            f"{path} holds the splits {excerpt(splits)}. Name one, as in {Path(path, splits[0])}."
        )
    if not (folder / "state.json").exists():
        raise InputError(f"{path} is a folder that `save_to_disk` did not write. Name its files.")
    require("datasets", "A saved dataset", "datasets")
    import datasets
    import pyarrow

    try:
        dataset = datasets.load_from_disk(str(folder), keep_in_memory=False)
        selection = _select(path, dataset.column_names, columns)
        batches = dataset.with_format("arrow").iter(_BATCH_ROWS)
        yield from _records(path, batches, selection, dataset.features)
    except (pyarrow.ArrowException, OSError, ValueError, KeyError) as error:
        raise InputError(f"{path}: cannot be read as a saved data set: {error}") from None


def _select(path: str, header: list[str], columns: Columns) -> _Selection:
    by_position = columns.positions and not columns.is_header(header)
    places, _ = columns.locate(columns.numbered(len(header)) if by_position else header, path)
    others = [header[place] for place in columns.others(header, places).values()]
    return _Selection(
        by_field={field: header[place] for field, place in places.items()},
        # Arrow cannot give a column by a name that two have.
        others=[name for name in others if header.count(name) == 1],
    )


def _records(
    path: str, batches: Iterable[Any], selection: _Selection, features: object
) -> Iterator[Record]:
    """A record for each row. `features` are those of `datasets`, which name a label's numbers."""
    keys = {field: name_key(name) for field, name in selection.by_field.items()}
    classes = class_names(features)
    for number, row in enumerate(_rows(batches, selection.names), start=1):
        where = f"{path}, row {number}"
        for name in classes.keys() & row.keys():
            row[name] = class_name(row[name], classes[name], where)
        values = {field: row[name] for field, name in selection.by_field.items()}
        if selection.others:
            values[OTHERS] = {name: row[name] for name in selection.others}
        yield Record(where, values, keys)


def _rows(batches: Iterable[Any], names: list[str]) -> Iterator[dict[str, Any]]:
    for batch in batches:
        columns = [batch.column(name).to_pylist() for name in names]
        for cells in zip(*columns, strict=True):
            yield dict(zip(names, cells, strict=True))
