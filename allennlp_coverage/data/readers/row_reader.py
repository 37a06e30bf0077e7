"""What the dataset readers share."""

import copy
import heapq
import os
import random
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Optional, Union, cast

from allennlp.common import JsonDict
from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader, Instance
from allennlp.data.dataset_readers.dataset_reader import DatasetReaderInput
from allennlp.data.fields import MetadataField, TextField
from more_itertools import always_iterable, consume, side_effect
from overrides import override

from allennlp_coverage.common import notices
from allennlp_coverage.common.whole_files import is_stream
from allennlp_coverage.data.fields.tokenization import TextFields
from allennlp_coverage.data.formats.errors import InputError
from allennlp_coverage.data.formats.row_account import METRICS, SHARED, RowAccount
from allennlp_coverage.data.rows.nli_pairs import NliPair, NliSchema
from allennlp_coverage.data.rows.qa_questions import QaQuestion, QaSchema
from allennlp_coverage.data.rows.splits import row_key
from allennlp_coverage.data.rows.stored_options import Options, mentioning

Row = Union[NliPair, QaQuestion]


@dataclass
class Part:
    """A data path with what it is read for. A loader hands it to its reader as it is."""

    paths: DatasetReaderInput
    purpose: Optional[str]
    # By `row_key`: the rows to leave out, and where to note those that are read.
    without: Collection[bytes] = frozenset()
    seen: Optional[set[bytes]] = None

    def __str__(self) -> str:
        return str(self.paths)

    @property
    def is_stream(self) -> bool:
        """A pipe can be read only once."""
        names = map(str, always_iterable(self.paths))
        return any(is_stream(name) and not os.path.isdir(name) for name in names)


Source = Union[DatasetReaderInput, Part]


class RowReader(DatasetReader):
    """
    Makes an instance of each row that `schema` finds in one file or a list of files.

    Rows are sharded among workers and processes before they are tokenised.
    """

    # An archive's reader has the next three. The first is what a bare path is read for.
    purpose: Optional[str] = None
    # The options for the model's own files, or None for another file.
    own_options: Callable[[str], Optional[Options]] = staticmethod(lambda path: None)
    config_key = "validation_dataset_reader"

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
        # Of the last source that this process has read to its end.
        self._counted: tuple[str, Counter[str]] = "", Counter()

    def row_to_instance(self, row: Row) -> Instance:
        """`row` is what `schema.parse` returns."""
        raise NotImplementedError

    def for_prediction(self) -> "RowReader":
        """A copy that drops no row, and keeps what is gold in the metadata alone."""
        reader = copy.copy(self)
        reader.max_instances, reader.schema = None, replace(self.schema, predicting=True)
        return reader

    def with_options(self, **options: Any) -> "RowReader":
        """A copy that reads every file with these options, whatever it was trained with."""
        reader = copy.copy(self)
        reader.schema = self.schema.with_options(**options)
        reader.own_options = lambda path: (own := self.own_options(path)) and own | options
        return reader

    def read_rows(self, file_path: Source) -> Iterator[Row]:
        """Every usable row, or the sample of them, not yet tokenised or sharded."""
        part = self._as_part(file_path)
        rows = self._sampled(self._all_rows(part), part)
        if (seen := part.seen) is None:
            return rows
        return side_effect(lambda row: seen.add(row_key(row)), rows)

    def left_out(self, file_path: Source) -> dict[str, int]:
        """The metrics that count what a loader has not been given of its data."""
        part = self._as_part(file_path)
        if self._counted[0] != _name(part) and not part.is_stream:  # Its workers have read it.
            with notices.muted():
                consume(self._all_rows(part))
        (name, counts), self._counted = self._counted, ("", Counter())
        counts = counts if name == _name(part) else Counter()
        total = sum(count for key, count in counts.items() if key.startswith("left_out_"))
        return {"left_out": total, **counts}

    def _as_part(self, source: Source) -> Part:
        return source if isinstance(source, Part) else Part(source, self.purpose)

    def _sampled(self, rows: Iterator[Row], file_path: Part) -> Iterator[Row]:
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

    def _all_rows(self, part: Part) -> Iterator[Row]:
        given = part.paths
        paths = [given] if isinstance(given, (str, os.PathLike)) else list(given)
        if not paths or isinstance(given, dict):
            raise InputError(f"Expected a file or a list of files, but found {given!r}.")
        counts: Counter[str] = Counter()
        for path in map(str, paths):
            own, account = self.own_options(path), RowAccount(path)
            schema = self.schema if own is None else self.schema.with_options(**own)
            with mentioning(schema.trained_with, self.config_key):
                for row in schema.read(path, part.purpose, account):
                    if part.without and row_key(row) in part.without:
                        counts[METRICS[SHARED]] += 1
                    else:
                        yield row
            counts += account.metrics()
        self._counted = _name(part), counts

    @override
    def _read(self, file_path: DatasetReaderInput) -> Iterator[Instance]:
        return map(self.row_to_instance, self.shard_iterable(self.read_rows(file_path)))

    @override
    def apply_token_indexers(self, instance: Instance) -> None:
        for field in instance.fields.values():
            if isinstance(field, TextField):
                field.token_indexers = self._text_fields.indexers


def _name(part: Part) -> str:
    return f"{part}, for {part.purpose}, without {len(part.without)} rows"


def metadata_of(instance: Instance) -> JsonDict:
    return cast(MetadataField, instance["metadata"]).metadata
