"""The dataset readers, which turn rows into instances."""

import copy
import heapq
import random
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import islice
from operator import itemgetter
from typing import Any, NamedTuple, Optional, Union, cast

from allennlp.common import JsonDict
from allennlp.data import DatasetReader, Field, Instance, TokenIndexer, Tokenizer
from allennlp.data.dataset_readers.dataset_reader import DatasetReaderInput
from allennlp.data.fields import IndexField, MetadataField, TextField
from more_itertools import consume, side_effect
from overrides import override

from allennlp_coverage.common import notices
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.data.fields import NliLabelField, PairField, TextFields, words_of
from allennlp_coverage.data.reordering import with_reordered
from allennlp_coverage.rows.labels import is_inference
from allennlp_coverage.rows.pairs import NliPair, NliSchema
from allennlp_coverage.rows.questions import QaQuestion, QaSchema
from allennlp_coverage.rows.row_source import Part, Row, RowSource
from allennlp_coverage.rows.schema import GROUP_COLUMNS, Schema
from allennlp_coverage.rows.splits import leak_keys
from allennlp_coverage.tables.files import DEFAULT_ENCODING
from allennlp_coverage.tables.records import Record
from allennlp_coverage.text.words import Limit, token_offsets


class RowReader(DatasetReader):
    """
    Makes an instance of each row that `schema` finds in one file or a list of files.

    Rows are sharded among workers and processes before they are tokenised.

    # Parameters

    schema : finds the rows in a file.
    text_fields : turns their texts into fields.
    max_instances, serialization_dir : as for any `DatasetReader`.
    sample : how many random rows to read, if not all.
    sample_seed : the seed that draws them.
    """

    # What a path that is no `Part` is read for. An archive's reader takes such a path for a test.
    purpose: Optional[str] = None
    # How a message says that rows have one of their `leak_keys` in common with another file's.
    shared_with: str = "are in"

    def __init__(
        self,
        schema: Schema[Any],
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
            raise InputError(f"sample must be at least 1, not {sample}.")
        self.source = RowSource(schema)
        self.text_fields = text_fields
        self._sample = sample
        self._sample_seed = sample_seed
        self._last_part: Optional[Part] = None

    @property
    def schema(self) -> Any:
        return self.source.schema

    def row_to_instance(self, row: Row) -> Instance:
        """The instance for a row, as `schema.parse` returns one."""
        raise NotImplementedError

    def for_prediction(self) -> "RowReader":
        """A copy of the reader that drops no row, and puts gold answers in the metadata alone."""
        reader = copy.copy(self)
        reader.max_instances = None
        reader.source = self.source.for_prediction()
        return reader

    def read_rows(self, file_path: Any) -> Iterator[Row]:
        """Every usable row, or the sample of them, not yet tokenised or sharded."""
        part = self._as_part(file_path)
        rows = self._sampled(self.source.read(part), part)
        if (seen := part.seen) is None:
            return rows
        return side_effect(lambda row: seen.update(leak_keys(row)), rows)

    def left_out(self, file_path: Any) -> dict[str, int]:
        """The counts of the file's rows that were skipped, by the names of their metrics."""
        part = self._as_part(file_path)
        # If a loader's workers have read the file, the counts were made in their processes.
        if part.left_out is None and not part.is_stream:
            with notices.muted():
                consume(self.source.read(part))
        return part.left_out or {}

    def _as_part(self, path: Any) -> Part:
        if isinstance(path, Part):
            return path
        if self._last_part is None or self._last_part.paths != path:
            self._last_part = Part(path, self.purpose)
        return self._last_part

    def _sampled(self, rows: Iterator[Row], part: Part) -> Iterator[Row]:
        if self._sample is None or self.schema.predicting:
            return rows
        # Each row draws a number, so one seed's smaller samples are part of its larger ones.
        draw = random.Random(self._sample_seed).random
        numbered = enumerate(islice(rows, self.max_instances))
        chosen = heapq.nsmallest(self._sample, numbered, key=lambda _: draw())
        if len(chosen) < self._sample:
            raise InputError(
                f"{part}: a sample of {self._sample:,} rows is asked for, but there are only "
                f"{len(chosen):,}."
            )
        return (row for _, row in sorted(chosen))

    @override
    def _read(self, file_path: DatasetReaderInput) -> Iterator[Instance]:
        return map(self.row_to_instance, self.shard_iterable(self.read_rows(file_path)))

    @override
    def apply_token_indexers(self, instance: Instance) -> None:
        for field in instance.fields.values():
            if isinstance(field, TextField):
                field.token_indexers = self.text_fields.indexers


def metadata_of(instance: Instance) -> JsonDict:
    """The metadata that our readers put into an instance."""
    return cast(MetadataField, instance["metadata"]).metadata


@DatasetReader.register("coverage_nli")
class NliReader(RowReader):
    """
    Reads NLI pairs from JSON records or a table, in one file or a list of files.

    Instances have the fields of the stock `snli` reader, so stock models can read them too:
    `premise`, `hypothesis`, `label` and `metadata`.

    # Parameters

    tokenizer : by default spaCy's English rules, which need no download.
    token_indexers : by default `open_vocabulary`, under the key `tokens`.
    columns : a name to try first for the `premise`, `hypothesis`, `label`, `id`, `split` or
        `group`; or their positions from 0, for a table without a header.
    group_columns : the columns that accuracy is broken down by, where a file has them.
    numeric_labels : the labels that 0, 1, ... stand for.
    split : read only the rows with this value in the split column, or 'all'. If a file has several
        splits, the default is the one that it is used for: training, development or the test.
    encoding : the files' text encoding.
    skip_empty : count and skip rows with an empty sentence, instead of refusing the file.
    max_tokens : a longer sentence is refused, never cut.
    order_pairs : for training alone. For each row, add up to this many generated pairs that
        differ in word order; see `reordering`.
    label_map : the meaning of further labels, as in `{'contradictory': 'contradiction'}`.
    labels : the classes, which 0, 1, ... stand for too. Training fills it in from the file, unless
        that has the three labels of inference.
    language : the code of a language whose rules spaCy has, in place of English.
    sample : for training alone. Read this many rows, drawn at random.
    sample_seed : the seed of that draw. Training fills in its `random_seed`.
    hypothesis_only : give the model a full stop in place of every premise.
    keep_texts : add the field `pair`, which `coverage_cross_encoder` reads.
    question_first : give the model QNLI's `question` as its first text, as GLUE's models expect.
    hypothesis_first : give the model every hypothesis as its first text, as a reranker expects.
    ranking : whether rows that share a hypothesis are the answers to one question, which are
        ranked. By default the file's columns tell, and training fills it in.
    trained_with : the options that described the model's own files. An archive or a study fills
        it in when it reads another file.
    max_instances : read at most this many rows.
    serialization_dir : the run's folder, which AllenNLP fills in.
    """

    def __init__(
        self,
        tokenizer: Optional[Tokenizer] = None,
        token_indexers: Optional[dict[str, TokenIndexer]] = None,
        columns: Optional[dict[str, Union[int, str]]] = None,
        group_columns: Sequence[str] = GROUP_COLUMNS,
        numeric_labels: Optional[Sequence[str]] = None,
        split: Optional[str] = None,
        encoding: str = DEFAULT_ENCODING,
        skip_empty: bool = False,
        max_tokens: int = 2000,
        max_instances: Optional[int] = None,
        serialization_dir: Optional[str] = None,
        order_pairs: float = 0.0,
        label_map: Optional[dict[Any, Any]] = None,
        labels: Optional[Sequence[Any]] = None,
        language: Optional[str] = None,
        sample: Optional[int] = None,
        sample_seed: int = 0,
        hypothesis_only: bool = False,
        keep_texts: bool = False,
        question_first: bool = False,
        trained_with: Optional[dict[str, Any]] = None,
        hypothesis_first: bool = False,
        ranking: Optional[bool] = None,
    ) -> None:
        if not 0 <= order_pairs <= 1:
            raise InputError(f"order_pairs must be from 0 to 1, not {order_pairs}.")
        schema = NliSchema(
            columns,
            encoding,
            split,
            skip_empty,
            trained_with,
            group_columns=group_columns,
            labels=labels,
            numeric_labels=numeric_labels,
            label_map=label_map,
            ranking=ranking,
        )
        if order_pairs and not is_inference(schema.classes):
            raise InputError(
                f"order_pairs makes pairs for inference, not for the labels {list(schema.classes)}."
            )
        text_fields = TextFields(tokenizer, token_indexers, language=language)
        super().__init__(schema, text_fields, max_instances, serialization_dir, sample, sample_seed)
        self._classes = schema.classes
        self.limit = Limit(max_tokens)
        self._order_pairs = order_pairs
        self._keep_texts = keep_texts
        self.hypothesis_only = hypothesis_only
        self.question_first = question_first
        self.hypothesis_first = hypothesis_first

    @override(check_signature=False)
    def read_rows(self, file_path: Any) -> Iterator[NliPair]:
        rows = cast(Iterator[NliPair], super().read_rows(file_path))
        if self.schema.predicting or not self._order_pairs:
            return rows
        return with_reordered(rows, self._order_pairs)

    @override(check_signature=False)
    def text_to_instance(
        self, premise: str, hypothesis: str, label: Optional[str] = None
    ) -> Instance:
        """
        The instance for one pair.

        # Parameters

        premise, hypothesis : the two texts.
        label : the gold label, if it is known.
        """
        values = {"premise": premise, "hypothesis": hypothesis, "label": label}
        return self.row_to_instance(self.schema.parse(Record("the input", values)))

    @override(check_signature=False)
    def row_to_instance(self, row: NliPair) -> Instance:
        of_text, limit = self.text_fields.of_text, self.limit
        shown = row._replace(premise=".") if self.hypothesis_only else row
        first, second = shown.texts(self.question_first, self.hypothesis_first)
        premise = of_text(first, limit, f"{row.where}: the premise")
        hypothesis = of_text(second, limit, f"{row.where}: the hypothesis")
        metadata = {
            "id": row.id,
            "gold_label": row.label,
            "groups": row.groups,
            "premise_tokens": words_of(premise),
            "hypothesis_tokens": words_of(hypothesis),
        }
        if row.question is not None:
            metadata["question"] = row.listed
        fields: dict[str, Field] = {"premise": premise, "hypothesis": hypothesis}
        if self._keep_texts:
            fields["pair"] = PairField(first, second, row.where)
        if row.label is not None and not self.schema.predicting:
            fields["label"] = NliLabelField(row.label, self._classes)
        return Instance({**fields, "metadata": MetadataField(metadata)})


# The `span_start` and `span_end` of an unaligned answer. torch's losses ignore this index.
NO_SPAN = -100


class _Passage(NamedTuple):
    text: str
    field: TextField
    words: list[str]
    offsets: list[tuple[int, int]]


@DatasetReader.register("coverage_qa")
class QaReader(RowReader):
    """
    Reads SQuAD 1.1 and 2.0, QA-SRL's two formats, and flat JSON records or tables.

    Instances have the fields of the stock `squad` reader, so stock models can read them too:
    `question`, `passage`, `span_start`, `span_end` and `metadata`.

    # Parameters

    tokenizer : by default spaCy's English rules. Its tokens must be slices of the text.
    token_indexers : by default `open_vocabulary`, under the key `tokens`.
    columns : a name to try first for the `passage`, `question`, `answers`, `answer_start`,
        `is_impossible`, `id` or `split`; or their positions from 0, in a table without a header.
    encoding : the files' text encoding.
    skip_empty : count and skip rows with an empty text, instead of refusing the file.
    skip_unaligned : count and skip questions none of whose answers is a span of the passage.
    max_tokens : a longer passage is refused, never cut.
    max_question_tokens : a longer question is refused.
    split_marks : the default tokenizer also splits at brackets, quotes, long dashes and dollar
        signs within a word, so that an answer can end before a footnote's mark.
    language : the code of a language whose rules spaCy has, in place of English.
    group_columns : the columns that a study breaks its scores down by, where a file has them.
    sample, sample_seed, split, trained_with : as in `coverage_nli`.
    max_instances, serialization_dir : as in `coverage_nli`.
    """

    def __init__(
        self,
        tokenizer: Optional[Tokenizer] = None,
        token_indexers: Optional[dict[str, TokenIndexer]] = None,
        columns: Optional[dict[str, Union[int, str]]] = None,
        encoding: str = DEFAULT_ENCODING,
        skip_empty: bool = False,
        skip_unaligned: bool = False,
        max_tokens: int = 50_000,
        max_question_tokens: int = 500,
        max_instances: Optional[int] = None,
        serialization_dir: Optional[str] = None,
        split_marks: bool = True,
        language: Optional[str] = None,
        sample: Optional[int] = None,
        sample_seed: int = 0,
        split: Optional[str] = None,
        trained_with: Optional[dict[str, Any]] = None,
        group_columns: Sequence[str] = (),
    ) -> None:
        schema = QaSchema(
            columns,
            encoding,
            split,
            skip_empty,
            trained_with,
            skip_unaligned=skip_unaligned,
            group_columns=group_columns,
        )
        text_fields = TextFields(tokenizer, token_indexers, split_marks, language)
        super().__init__(schema, text_fields, max_instances, serialization_dir, sample, sample_seed)
        self._passage_limit = Limit(max_tokens)
        self._question_limit = Limit(max_question_tokens, "max_question_tokens")
        self._last_passage: Optional[_Passage] = None

    @override(check_signature=False)
    def text_to_instance(
        self, question: str, passage: str, answers: Optional[list[str]] = None
    ) -> Instance:
        """
        The instance for one question.

        # Parameters

        question, passage : the two texts.
        answers : the gold answers, if they are known.
        """
        values = {"question": question, "passage": passage, "answers": answers}
        return self.row_to_instance(self.schema.parse(Record("the input", values)))

    @override(check_signature=False)
    def row_to_instance(self, row: QaQuestion) -> Instance:
        passage = self._tokenize_passage(row)
        what = f"{row.where}: the question"
        question = self.text_fields.of_text(row.question, self._question_limit, what)
        metadata = {
            "id": row.id,
            "original_passage": passage.text,
            "token_offsets": passage.offsets,
            "passage_tokens": passage.words,
            "question_tokens": words_of(question),
            "answer_texts": row.golds,
        }
        passage_field = copy.copy(passage.field)
        fields: dict[str, Field] = {"question": question, "passage": passage_field}
        if row.golds and not self.schema.predicting:
            start, end = _covering_tokens(row.span, passage.offsets)
            fields["span_start"] = IndexField(start, passage_field)
            fields["span_end"] = IndexField(end, passage_field)
        return Instance({**fields, "metadata": MetadataField(metadata)})

    def _tokenize_passage(self, row: QaQuestion) -> _Passage:
        """The row's passage with its tokens. Successive questions on one passage share them."""
        passage = self._last_passage
        if passage is None or passage.text != row.passage:
            what = f"{row.where}: the passage"
            field = self.text_fields.of_text(row.passage, self._passage_limit, what)
            words = words_of(field)
            passage = _Passage(row.passage, field, words, token_offsets(words, row.passage, what))
            self._last_passage = passage
        return passage


def _covering_tokens(
    span: Optional[tuple[int, int]], offsets: list[tuple[int, int]]
) -> tuple[int, int]:
    """The first and the last token that overlap a span of characters."""
    if span is None:
        return NO_SPAN, NO_SPAN
    start, end = span
    token_start, token_end = itemgetter(0), itemgetter(1)
    first = bisect_right(offsets, start, key=token_end)
    last = bisect_left(offsets, end, key=token_start) - 1
    return (first, last) if first <= last else (NO_SPAN, NO_SPAN)
