"""Tells a file's layout, and gives a flat record for each of its rows."""

import itertools
import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from more_itertools import peekable

from allennlp_coverage.common.errors import InputError, excerpt, place
from allennlp_coverage.common.installation import require
from allennlp_coverage.tables.columns import OTHERS, Columns, name_key
from allennlp_coverage.tables.delimited import read_table
from allennlp_coverage.tables.files import BAD_BYTES, MARK_BYTES, Line, locate, read_lines
from allennlp_coverage.tables.given_rows import class_name, class_names
from allennlp_coverage.tables.json_files import Node, read_json, starts_json
from allennlp_coverage.tables.qasrl import is_qasrl_text, read_bank_sentence, read_qasrl_text
from allennlp_coverage.tables.records import Record, bad_row, json_record
from allennlp_coverage.tables.workbooks import read_workbook

_ADVICE = (
    "The exceptions are tables whose names end in .parquet or .xlsx. For text in another encoding, "
    "set the reader's `encoding`."
)
# Blank lines, comments and Markdown's code fences, as copied along with a file's text.
_ABOVE = re.compile(r"\s*(//.*|```\w*)?\s*")
_WORKBOOK = re.compile(r"\.xls[xm](!.+)?$", re.IGNORECASE)
_PARQUET = re.compile(r"\.(parquet|pq)$", re.IGNORECASE)
_BATCH_ROWS = 1024


def read_records(path: str, columns: Columns, encoding: str) -> Iterator[Record]:
    if is_text(path) and columns.keeps_bad_rows:
        return _read_despite_bad_bytes(path, columns, encoding)
    if is_text(path):
        return _read_text(path, content_lines(path, encoding), columns)
    if _WORKBOOK.search(path):
        return read_workbook(path, columns)
    return _read_parquet(path, columns) if _PARQUET.search(path) else _read_folder(path, columns)


def is_text(path: str) -> bool:
    is_folder = os.path.isdir(os.path.expanduser(path))
    return not (is_folder or _WORKBOOK.search(path) or _PARQUET.search(path))


def _read_despite_bad_bytes(path: str, columns: Columns, encoding: str) -> Iterator[Record]:
    """Bytes that are no text are the fault of their row alone."""
    fault = f"not {encoding} text. Save the file as UTF-8, or set the reader's `encoding`."
    lines = content_lines(path, encoding, MARK_BYTES)
    first, has_rows = lines.peek(), False
    try:
        for record in _read_text(path, lines, columns):
            has_rows = True
            if _has_bad_bytes(record.values):
                id = None if _has_bad_bytes(record.values.get("id")) else record.values.get("id")
                record = bad_row(InputError(f"{record.where}: {fault}"), columns, record.where, id)
            yield record
    except InputError:
        if BAD_BYTES in first.text and not has_rows:
            raise InputError(f"{place(path, first.number)}: {fault} {_ADVICE}") from None
        raise


def _has_bad_bytes(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(_has_bad_bytes, [*value, *value.values()]))
    if isinstance(value, list):
        return any(map(_has_bad_bytes, value))
    return isinstance(value, str) and BAD_BYTES in value


def _read_text(path: str, lines: "peekable[Line]", columns: Columns) -> Iterator[Record]:
    """A name cannot tell its layout, since publishers call tables and JSON alike `.txt`."""
    has_questions = "passage" in columns.names
    if starts_json(lines.peek()):
        for number, value in read_json(path, lines):
            if has_questions and not isinstance(value, InputError):
                yield from _json_records(Node(value, place(path, number)), columns)
            else:
                yield json_record(value, columns, place(path, number))
    elif has_questions and is_qasrl_text(lines):
        yield from read_qasrl_text(path, lines)
    else:
        yield from read_table(path, lines, columns)


def content_lines(path: str, encoding: str, errors: str = "strict") -> "peekable[Line]":
    """The lines from the first that holds anything to the last. There is at least one."""
    read = read_lines(path, encoding, _ADVICE, errors=errors)
    content = itertools.dropwhile(lambda line: _ABOVE.fullmatch(line.text), read)
    lines = peekable(_without_closing_fence(content))
    if not lines:
        raise InputError(f"{path}: the file is empty.")
    return lines


def _without_closing_fence(lines: Iterator[Line]) -> Iterator[Line]:
    held: list[Line] = []
    for line in lines:
        if held and not line.text.isspace():
            yield from held
            held = []
        if held or line.text.rstrip() == "```":
            held.append(line)
        else:
            yield line


def _json_records(node: Node, columns: Columns) -> Iterator[Record]:
    """`node` is a sentence of QA-SRL Bank, a flat record, or any level of SQuAD's nesting."""
    if node.find("sentenceTokens") or node.find("verbEntries"):
        yield from read_bank_sentence(node)
    elif questions := node.find("qas"):
        context = node.value.items()
        passage = {key: value for key, value in context if columns.candidates("passage", [key])}
        for question in questions.items():
            values = passage | question.expect(dict, "a JSON object")
            yield json_record(values, columns, question.where)
    elif (children := node.find("data") or node.find("paragraphs")) and not (
        columns.is_header(list(node.value)) or "annotations" in node.value
    ):
        for child in children.items():
            yield from _json_records(child, columns)
    else:
        yield json_record(node.value, columns, node.where)


def _read_parquet(path: str, columns: Columns) -> Iterator[Record]:
    require("pyarrow", "A Parquet file", "pyarrow")
    import pyarrow.parquet

    local = locate(path)[0]
    try:
        # With a buffer, it reads a row group page by page instead of all at once.
        with pyarrow.parquet.ParquetFile(local, buffer_size=2**20, pre_buffer=False) as file:
            schema = file.schema_arrow
            names, others = _column_names(path, schema.names, columns)
            stored = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
            features = stored.get("info", {}).get("features")
            wanted = [*{*names.values(), *others}]
            batches = file.iter_batches(_BATCH_ROWS, columns=wanted, use_threads=False)
            yield from _arrow_records(path, batches, names, others, features)
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as Parquet: {error}") from None


def _read_folder(path: str, columns: Columns) -> Iterator[Record]:
    """One that `save_to_disk` of `datasets` wrote."""
    folder = locate(path)[0]
    if splits := sorted(each.parent.name for each in folder.glob("*/state.json")):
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
        names, others = _column_names(path, dataset.column_names, columns)
        batches = dataset.with_format("arrow").iter(_BATCH_ROWS)
        yield from _arrow_records(path, batches, names, others, dataset.features)
    except (pyarrow.ArrowException, OSError, ValueError, KeyError) as error:
        raise InputError(f"{path}: cannot be read as a saved data set: {error}") from None


def _column_names(
    path: str, header: list[str], columns: Columns
) -> tuple[dict[str, str], list[str]]:
    """By field, and those of the other columns that are kept."""
    by_position = columns.positions and not columns.is_header(header)
    places, _ = columns.locate(columns.numbered(len(header)) if by_position else header, path)
    others = [header[index] for index in columns.others(header, places).values()]
    names = {field: header[index] for field, index in places.items()}
    return names, [name for name in others if header.count(name) == 1]


def _arrow_records(
    path: str, batches: Iterable[Any], names: dict[str, str], others: list[str], features: object
) -> Iterator[Record]:
    keys, classes = {field: name_key(name) for field, name in names.items()}, class_names(features)
    wanted = [*{*names.values(), *others}]
    lists = ([batch.column(name).to_pylist() for name in wanted] for batch in batches)
    rows = (cells for each in lists for cells in zip(*each, strict=True))
    for number, cells in enumerate(rows, start=1):
        where, row = f"{path}, row {number}", dict(zip(wanted, cells, strict=True))
        for name in classes.keys() & row.keys():
            row[name] = class_name(row[name], classes[name], where)
        values = {field: row[name] for field, name in names.items()}
        if others:
            values[OTHERS] = {name: row[name] for name in others}
        yield Record(where, values, keys)
