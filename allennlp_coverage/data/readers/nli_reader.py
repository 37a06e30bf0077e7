"""The dataset reader for every NLI layout."""

from collections.abc import Iterator, Sequence
from typing import Any, Optional, Union, cast

from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader, Field, Instance, TokenIndexer, Tokenizer
from allennlp.data.fields import MetadataField
from overrides import override

from allennlp_coverage.data.fields.label_field import NliLabelField
from allennlp_coverage.data.fields.pair_field import PairField
from allennlp_coverage.data.fields.tokenization import TextFields, words_of
from allennlp_coverage.data.formats.files import DEFAULT_ENCODING
from allennlp_coverage.data.formats.records import Record
from allennlp_coverage.data.readers.row_reader import RowReader, Source
from allennlp_coverage.data.rows.checked_words import Limit
from allennlp_coverage.data.rows.nli_labels import is_inference
from allennlp_coverage.data.rows.nli_pairs import GROUP_COLUMNS, NliPair, NliSchema
from allennlp_coverage.data.rows.reordering import with_reordered


@DatasetReader.register("coverage_nli")
class NliReader(RowReader):
    """
    Reads NLI pairs from JSON records or a table, in one file or a list of files.

    Instances have the fields of the stock `snli` reader, so stock models can read them too:
    `premise`, `hypothesis`, `label` and `metadata`.

    # Parameters

    tokenizer : by default spaCy's English rules, which need no download.
    token_indexers : by default `open_vocabulary`, under the key `tokens`.
    columns : a name to try first for the `premise`, `hypothesis`, `label`, `id` or `split`;
        or their positions from 0, for a table without a header.
    group_columns : the columns that accuracy is broken down by, where a file has them.
    numeric_labels : the labels that 0, 1, ... stand for.
    split : read only the rows with this value in the split column, or 'all'. By default, of
        several splits, the one for training, development or the test, as the file is used.
    encoding : the files' text encoding.
    skip_empty : count and skip rows with an empty sentence, instead of refusing the file.
    max_tokens : a longer sentence is refused, never cut.
    order_pairs : for training alone. For each row, add up to this many generated pairs that
        differ in word order; see `reordering`.
    label_map : the meaning of further labels, as in `{'contradictory': 'contradiction'}`.
    labels : the classes, which 0, 1, ... stand for too. Training fills it in from the file, unless
        that has the three labels of inference.
    language : the code of a language whose rules spaCy has, in place of English.
    sample, sample_seed : for training alone. Read this many rows, drawn at random. Training fills
        in its `random_seed` as the seed.
    hypothesis_only : give the model a full stop in place of every premise.
    keep_texts : add the field `pair`, which `coverage_cross_encoder` reads.
    question_first : give the model QNLI's `question` as its premise, as GLUE's checkpoints learnt.
    trained_with : an archive or a study fills it in for a file that is not the model's own.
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
    ) -> None:
        if not 0 <= order_pairs <= 1:
            raise ConfigurationError(f"order_pairs must be from 0 to 1, not {order_pairs}.")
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
        )
        if order_pairs and not is_inference(schema.classes):
            raise ConfigurationError(
                f"order_pairs makes pairs for inference, not for the labels {list(schema.classes)}."
            )
        text_fields = TextFields(tokenizer, token_indexers, language=language)
        super().__init__(schema, text_fields, max_instances, serialization_dir, sample, sample_seed)
        self._classes = schema.classes
        self._limit = Limit(max_tokens)
        self._order_pairs = order_pairs
        self._hypothesis_only, self._keep_texts = hypothesis_only, keep_texts
        self.question_first = question_first

    @override(check_signature=False)
    def read_rows(self, file_path: Source) -> Iterator[NliPair]:
        rows = cast(Iterator[NliPair], super().read_rows(file_path))
        if self.schema.predicting or not self._order_pairs:
            return rows
        return with_reordered(rows, self._order_pairs)

    @override(check_signature=False)
    def text_to_instance(
        self, premise: str, hypothesis: str, label: Optional[str] = None
    ) -> Instance:
        values = {"premise": premise, "hypothesis": hypothesis, "label": label}
        return self.row_to_instance(self.schema.parse(Record("the input", values)))

    @override(check_signature=False)
    def row_to_instance(self, row: NliPair) -> Instance:
        of_text, limit = self._text_fields.of_text, self._limit
        shown = row._replace(premise=".") if self._hypothesis_only else row
        first, second = shown.texts(self.question_first)
        premise = of_text(first, limit, f"{row.where}: the premise")
        hypothesis = of_text(second, limit, f"{row.where}: the hypothesis")
        metadata = {
            "id": row.id,
            "gold_label": row.label,
            "groups": row.groups,
            "premise_tokens": words_of(premise),
            "hypothesis_tokens": words_of(hypothesis),
        }
        fields: dict[str, Field] = {"premise": premise, "hypothesis": hypothesis}
        if self._keep_texts:
            fields["pair"] = PairField(first, second, row.where)
        if row.label is not None and not self.schema.predicting:
            fields["label"] = NliLabelField(row.label, self._classes)
        return Instance({**fields, "metadata": MetadataField(metadata)})
