"""What the dataset readers share."""

import copy
import heapq
import os
import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Optional, Union, cast

from allennlp.common import JsonDict
from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader, Instance
from allennlp.data.dataset_readers.dataset_reader import DatasetReaderInput
from allennlp.data.fields import MetadataField, TextField
from overrides import override

from allennlp_coverage.data.fields.tokenization import TextFields
from allennlp_coverage.data.formats.errors import InputError
from allennlp_coverage.data.rows.nli_pairs import NliPair, NliSchema
from allennlp_coverage.data.rows.qa_questions import QaQuestion, QaSchema

Row = Union[NliPair, QaQuestion]


class RowReader(DatasetReader):
    """
    Makes an instance of each row that `schema` finds in one file or a list of files.

    Rows are sharded among workers and processes before they are tokenised.
    """

    # An archive's reader has one. It says which stored options apply to a file, or to other rows.
    announce: Optional[Callable[[Optional[str]], None]] = None

    def __init__(
        self,
        schema: Union[NliSchema, QaSchema],
        text_fields: TextFields,
        max_instances: Optional[int],
        serialization_dir: Optional[str],
        sample: Optional[int] = None,
        sample_seed: int = 0,
    ) -> None:
        super().__init__(
            max_instances=max_instances,
            manual_distributed_sharding=True,
            manual_multiprocess_sharding=True,
            serialization_dir=serialization_dir,
        )
        if sample is not None and sample < 1:
            raise ConfigurationError(f"sample must be at least 1, not {sample}.")
        self.schema, self._text_fields = schema, text_fields
        self._sample, self._sample_seed = sample, sample_seed

    def row_to_instance(self, row: Row) -> Instance:
        """`row` is what `schema.parse` returns."""
        raise NotImplementedError

    def for_prediction(self) -> "RowReader":
        """A copy that drops no row, and keeps what is gold in the metadata alone."""
        reader = copy.copy(self)
        reader.max_instances, reader.schema = None, replace(self.schema, predicting=True)
        return reader

    def read_rows(self, file_path: DatasetReaderInput) -> Iterator[Row]:
        """Every usable row, or the sample of them, not yet tokenised or sharded."""
        rows = self._all_rows(file_path)
        if self._sample is None or self.schema.predicting:
            return rows
        # Each row draws a number, so one seed's smaller samples are part of its larger ones.
        draw = random.Random(self._sample_seed).random
        numbered = enumerate(islice(rows, self.max_instances))
        chosen = heapq.nsmallest(self._sample, numbered, key=lambda _: draw())
        if len(chosen) < self._sample:
            raise InputError(
                f"{file_path}: a sample of {self._sample:,} rows is asked for, but there are only "
                f"{len(chosen):,}."
            )
        return (row for _, row in sorted(chosen))

    def _all_rows(self, file_path: DatasetReaderInput) -> Iterator[Row]:
        paths = [file_path] if isinstance(file_path, (str, os.PathLike)) else list(file_path)
        if not paths or isinstance(file_path, dict):
            raise InputError(f"Expected a file or a list of files, but found {file_path!r}.")
        for path in map(str, paths):
            if self.announce is not None:
                self.announce(path)
            yield from self.schema.read(path)

    @override
    def _read(self, file_path: DatasetReaderInput) -> Iterator[Instance]:
        return map(self.row_to_instance, self.shard_iterable(self.read_rows(file_path)))

    @override
    def apply_token_indexers(self, instance: Instance) -> None:
        for field in instance.fields.values():
            if isinstance(field, TextField):
                field.token_indexers = self._text_fields.indexers


def metadata_of(instance: Instance) -> JsonDict:
    return cast(MetadataField, instance["metadata"]).metadata
