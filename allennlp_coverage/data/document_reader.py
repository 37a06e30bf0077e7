"""The rows of `check` as pairs with two labels, for training a checker and for studies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Optional, Union, cast

from allennlp.data import DatasetReader, Field, Instance
from allennlp.data.fields import MetadataField
from overrides import override

from allennlp_coverage.checking.document_rows import (
    COLUMN_NAMES,
    COMPANIONS,
    SPARES,
    DocumentParser,
)
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.data.division import Division, divided
from allennlp_coverage.data.fields import NliLabelField, TextFields
from allennlp_coverage.data.readers import RowReader
from allennlp_coverage.rows.labels import ENTAILMENT, NON_ENTAILMENT, TWO_LABELS
from allennlp_coverage.rows.pairs import NliPair
from allennlp_coverage.rows.row_source import Part, Row
from allennlp_coverage.rows.schema import Schema
from allennlp_coverage.rows.splits import SPLIT_NAMES, TRAIN, text_key
from allennlp_coverage.tables.files import DEFAULT_ENCODING
from allennlp_coverage.tables.records import UNLABELLED, Record, RowAccount

# A pair's label, by whether its text is supported.
_LABELS = {True: ENTAILMENT, False: NON_ENTAILMENT, None: None}
# In characters. A shorter source is a stock phrase, which unrelated rows may share.
_SHORTEST_SOURCE = 20


@dataclass
class DocumentSchema(Schema[NliPair]):
    """
    Reads each document as a pair, so that it is split, scored and studied like any other.

    The hypothesis is the text, and the premise joins the question and the sources. The two only
    identify the row: a checker reads the pair's `document`.
    """

    numeric_labels: Optional[Sequence[str]] = None

    def __post_init__(self) -> None:
        self._find_columns(COLUMN_NAMES | {"split": SPLIT_NAMES}, COMPANIONS, SPARES)
        self._parser = DocumentParser(
            self.encoding,
            self.numeric_labels or (),
            labelled=not self.predicting,
            for_training=True,
        )

    def parse(self, record: Record) -> NliPair:
        document = self._parser.parse(record)
        sources = [source.text for source in document.sources]
        return NliPair(
            premise="\n\n".join([document.question, *sources]).strip(),
            hypothesis=document.text,
            label=_LABELS[document.gold],
            id=document.id,
            groups=self._groups(record),
            where=document.where,
            document=document,
            cluster=self._cluster(record),
            source_keys=_source_keys(sources),
        )

    def read(
        self, path: str, purpose: Optional[str] = None, account: Optional[RowAccount] = None
    ) -> Iterator[NliPair]:
        account = account or RowAccount(path)
        for pair in map(self.parse, self.records(path, purpose, account)):
            if pair.label is None and not self.predicting:
                account.add(UNLABELLED, pair.where, pair.id)
            else:
                account.used += 1
                yield pair
        account.check_gold(UNLABELLED, "labels", self.columns)
        account.close()


def _source_keys(sources: list[str]) -> tuple[bytes, ...]:
    """A key for each source, and one for all together, which another row may give as one text."""
    texts = {source for source in sources if len(source.strip()) >= _SHORTEST_SOURCE}
    texts.add(" ".join(sources))
    return tuple(text_key(text) for text in texts if text.strip())


@DatasetReader.register("coverage_documents")
class DocumentsReader(RowReader):
    """
    Reads the tables of `check`, to train or evaluate a checker.

    An instance has a `label`, which is entailment if the text is supported, and `metadata`, which
    holds the `document`.

    # Parameters

    columns : a name to try first for the `source`, `text`, `label`, `question`, `id`, `spans`,
        `parts`, `claim_labels`, `split` or `group`; or their positions from 0, for a table without
        a header.
    numeric_labels : the labels that 0, 1, ... stand for.
    split : read only the rows with this value in the split column, or 'all'. By default, a file of
        several splits gives the one for training, development or the test, as the file is used.
    encoding : the files' text encoding.
    max_instances : stop after this many rows.
    serialization_dir : the run's folder, which AllenNLP fills in.
    sample, sample_seed : for training alone. Read this many rows, drawn at random with this seed.
    trained_with : the options of the training data. An archive or a study fills it in for a file
        that is not the model's own.
    group_columns : the columns that a study breaks its scores down by.
    hold_out : the share of the rows that training leaves out, with a source's rows together.
    """

    shared_with = "share a source with"

    def __init__(
        self,
        columns: Optional[dict[str, Union[int, str]]] = None,
        numeric_labels: Optional[Sequence[str]] = None,
        split: Optional[str] = None,
        encoding: str = DEFAULT_ENCODING,
        max_instances: Optional[int] = None,
        serialization_dir: Optional[str] = None,
        sample: Optional[int] = None,
        sample_seed: int = 0,
        trained_with: Optional[dict[str, Any]] = None,
        group_columns: Sequence[str] = (),
        hold_out: float = 0,
    ) -> None:
        if not 0 <= hold_out <= 0.5:
            raise InputError(f"hold_out is a share from 0 to 0.5, not {hold_out:g}.")
        self._hold_out = hold_out
        schema = DocumentSchema(
            own_names=columns,
            encoding=encoding,
            split=split,
            trained_with=trained_with,
            group_columns=group_columns,
            numeric_labels=numeric_labels,
        )
        fields = TextFields(None, None)
        super().__init__(schema, fields, max_instances, serialization_dir, sample, sample_seed)

    @override
    def read_rows(self, file_path: Any) -> Iterator[Row]:
        rows = super().read_rows(file_path)
        if not self._hold_out or self._as_part(file_path).purpose != TRAIN:
            return rows
        return iter(divided(cast(list[NliPair], list(rows)), self._hold_out).kept)

    def division(self, paths: Any) -> Division:
        """The rows of a training table that are trained on, and those that are held out."""
        rows = super().read_rows(Part(paths, TRAIN))
        return divided(cast(list[NliPair], list(rows)), self._hold_out)

    @override(check_signature=False)
    def row_to_instance(self, row: NliPair) -> Instance:
        metadata = {"id": row.id, "gold_label": row.label, "document": row.document}
        fields: dict[str, Field] = {"metadata": MetadataField(metadata)}
        if row.label is not None and not self.schema.predicting:
            fields["label"] = NliLabelField(row.label, TWO_LABELS)
        return Instance(fields)
