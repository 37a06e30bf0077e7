"""The dataset reader for every NLI layout."""

import copy
import dataclasses
import os
from collections.abc import Iterator, Sequence
from typing import Optional

from allennlp.data import DatasetReader, Field, Instance, TokenIndexer, Tokenizer
from allennlp.data.dataset_readers.dataset_reader import DatasetReaderInput
from allennlp.data.fields import MetadataField, TextField
from allennlp.data.tokenizers import SpacyTokenizer
from overrides import override

from allennlp_coverage.data.errors import InputError
from allennlp_coverage.data.files import DEFAULT_ENCODING
from allennlp_coverage.data.nli_file import NliFileReader
from allennlp_coverage.data.nli_labels import LABELS, NliLabelField
from allennlp_coverage.data.nli_pairs import GROUP_COLUMNS, NliPair, NliSchema
from allennlp_coverage.data.open_vocabulary_indexer import OpenVocabularyIndexer
from allennlp_coverage.data.records import Record
from allennlp_coverage.data.tokenization import tokenize


@DatasetReader.register("coverage_nli")
class NliReader(DatasetReader):
    """
    Reads NLI pairs from JSON records or a table, in one file or a list of files.

    Instances have the fields of the stock `snli` reader, so stock models can read them too:
    `premise`, `hypothesis`, `label` and `metadata`.

    # Parameters

    tokenizer : by default spaCy's English rules, which need no download.
    token_indexers : by default `open_vocabulary`, under the key `tokens`.
    columns : a name to try first for the `premise`, `hypothesis`, `label`, `id` or `split`.
    group_columns : the columns that accuracy is broken down by, where a file has them.
    numeric_labels : the labels that 0, 1, ... stand for.
    split : read only the rows with this value in the split column.
    encoding : the files' text encoding.
    skip_empty : count and skip rows with an empty sentence, instead of refusing the file.
    max_tokens : a longer sentence is refused, never cut.
    """

    def __init__(
        self,
        tokenizer: Optional[Tokenizer] = None,
        token_indexers: Optional[dict[str, TokenIndexer]] = None,
        columns: Optional[dict[str, str]] = None,
        group_columns: Sequence[str] = GROUP_COLUMNS,
        numeric_labels: Sequence[str] = LABELS,
        split: Optional[str] = None,
        encoding: str = DEFAULT_ENCODING,
        skip_empty: bool = False,
        max_tokens: int = 2000,
        max_instances: Optional[int] = None,
        serialization_dir: Optional[str] = None,
    ) -> None:
        super().__init__(
            max_instances=max_instances,
            manual_distributed_sharding=True,
            manual_multiprocess_sharding=True,
            serialization_dir=serialization_dir,
        )
        self.schema = NliSchema(columns, group_columns, numeric_labels)
        self._files = NliFileReader(self.schema, encoding, split, skip_empty)
        self._tokenizer = tokenizer or SpacyTokenizer(language="blank:en", pos_tags=False)
        self._token_indexers = token_indexers or {"tokens": OpenVocabularyIndexer()}
        self._max_tokens = max_tokens

    def for_prediction(self) -> "NliReader":
        """A copy that drops no row, and keeps gold labels in the metadata alone."""
        reader = copy.copy(self)
        reader.max_instances = None
        reader._files = dataclasses.replace(self._files, skip_empty=False, keep_unlabelled=True)
        return reader

    @override
    def _read(self, file_path: DatasetReaderInput) -> Iterator[Instance]:
        paths = [file_path] if isinstance(file_path, (str, os.PathLike)) else list(file_path)
        if not paths or isinstance(file_path, dict):
            raise InputError(f"Expected a file or a list of files, but found {file_path!r}.")
        pairs = (pair for path in paths for pair in self._files.read(str(path)))
        for pair in self.shard_iterable(pairs):
            yield self.pair_to_instance(pair)

    @override(check_signature=False)
    def text_to_instance(
        self, premise: str, hypothesis: str, label: Optional[str] = None
    ) -> Instance:
        values = {"premise": premise, "hypothesis": hypothesis, "label": label}
        return self.pair_to_instance(self.schema.parse(Record("the input", values)))

    def pair_to_instance(self, pair: NliPair) -> Instance:
        fields: dict[str, Field] = {}
        metadata = {"id": pair.id, "gold_label": pair.label, "groups": pair.groups}
        for name, text in (("premise", pair.premise), ("hypothesis", pair.hypothesis)):
            tokens = tokenize(self._tokenizer, text, self._max_tokens, f"{pair.where}: the {name}")
            fields[name] = TextField(tokens)
            metadata[f"{name}_tokens"] = [token.text for token in tokens]
        # A batch cannot mix instances with and without a label, and prediction keeps both kinds.
        if pair.label is not None and not self._files.keep_unlabelled:
            fields["label"] = NliLabelField(pair.label)
        return Instance({**fields, "metadata": MetadataField(metadata)})

    @override
    def apply_token_indexers(self, instance: Instance) -> None:
        for field in instance.fields.values():
            if isinstance(field, TextField):
                field.token_indexers = self._token_indexers
