"""What the dataset readers share."""

import copy
import os
from collections.abc import Iterator
from typing import Any, Optional, Union, cast

from allennlp.data import DatasetReader, Instance, TokenIndexer, Tokenizer
from allennlp.data.dataset_readers.dataset_reader import DatasetReaderInput
from allennlp.data.fields import MetadataField, TextField
from overrides import override

from allennlp_coverage.data.errors import InputError
from allennlp_coverage.data.nli_file import NliFileReader
from allennlp_coverage.data.open_vocabulary_indexer import OpenVocabularyIndexer
from allennlp_coverage.data.qa_file import QaFileReader
from allennlp_coverage.data.tokenization import TextFields


class RowReader(DatasetReader):
    """
    Makes an instance of each row that `files` finds in one file or a list of files.

    Rows are sharded among workers and processes before they are tokenised.
    """

    def __init__(
        self,
        files: Union[NliFileReader, QaFileReader],
        tokenizer: Optional[Tokenizer],
        token_indexers: Optional[dict[str, TokenIndexer]],
        max_instances: Optional[int],
        serialization_dir: Optional[str],
    ) -> None:
        super().__init__(
            max_instances=max_instances,
            manual_distributed_sharding=True,
            manual_multiprocess_sharding=True,
            serialization_dir=serialization_dir,
        )
        self.schema = files.schema
        self._files = files
        self._token_indexers = token_indexers or {"tokens": OpenVocabularyIndexer()}
        self._text_fields = TextFields(tokenizer, self._token_indexers)

    def row_to_instance(self, row: Any) -> Instance:
        """`row` is what `schema.parse` returns."""
        raise NotImplementedError

    def for_prediction(self) -> "RowReader":
        """A copy that drops no row, and keeps what is gold in the metadata alone."""
        reader = copy.copy(self)
        reader.max_instances = None
        reader._files = self._files.for_prediction()
        return reader

    @property
    def _predicting(self) -> bool:
        """Prediction keeps rows with and without a label, and a batch cannot mix their fields."""
        return self._files.keep_unlabelled

    def read_rows(self, file_path: DatasetReaderInput) -> Iterator[Any]:
        """Every usable row, not yet tokenised or sharded."""
        paths = [file_path] if isinstance(file_path, (str, os.PathLike)) else list(file_path)
        if not paths or isinstance(file_path, dict):
            raise InputError(f"Expected a file or a list of files, but found {file_path!r}.")
        return (row for path in paths for row in self._files.read(str(path)))

    @override
    def _read(self, file_path: DatasetReaderInput) -> Iterator[Instance]:
        for row in self.shard_iterable(self.read_rows(file_path)):
            yield self.row_to_instance(row)

    @override
    def apply_token_indexers(self, instance: Instance) -> None:
        for field in instance.fields.values():
            if isinstance(field, TextField):
                field.token_indexers = self._token_indexers


def metadata_of(instance: Instance) -> dict[str, Any]:
    return cast(MetadataField, instance["metadata"]).metadata
