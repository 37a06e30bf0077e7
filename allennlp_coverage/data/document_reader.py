"""The rows of `check` as pairs with two labels, for training a head and for studies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Optional, Union

from allennlp.data import DatasetReader, Field, Instance
from allennlp.data.fields import MetadataField
from overrides import override

from allennlp_coverage.checking import documents
from allennlp_coverage.data.fields import NliLabelField, TextFields
from allennlp_coverage.data.readers import RowReader
from allennlp_coverage.rows.labels import ENTAILMENT, NON_ENTAILMENT, TWO_LABELS
from allennlp_coverage.rows.pairs import NliPair, NliSchema
from allennlp_coverage.rows.splits import SPLIT_NAMES, text_key
from allennlp_coverage.tables.files import DEFAULT_ENCODING
from allennlp_coverage.tables.records import Record

_LABELS = {True: ENTAILMENT, False: NON_ENTAILMENT}
# In characters. Among other sources, a shorter one is a stock phrase, and gives nothing away.
_SHORTEST_SOURCE = 20


@dataclass
class DocumentSchema(NliSchema):
    """A pair's premise is its question and sources, which tell it from other rows."""

    def __post_init__(self) -> None:
        names = documents.COLUMN_NAMES | {"split": SPLIT_NAMES}
        self._find_columns(names, documents.COMPANIONS, documents.SPARES)
        self._numbered, self.ranking, self.relevance = (), False, {}
        self.classes, self.classes_are_two_way, self.takes_usual_numbers = TWO_LABELS, True, False
        numbers = self.numeric_labels or ()
        self._reader = documents.DocumentReader(
            numeric_labels=numbers, labelled=not self.predicting, for_training=True
        )
        # Which labels there are. `parse` gives them their meaning.
        self.meanings = dict.fromkeys(["", *documents.SUPPORTS, *map(str, range(len(numbers)))])

    def parse(self, record: Record, found: str = "") -> NliPair:
        own = self._reader.parse(record)
        premise = "\n\n".join([own.question, *(each.text for each in own.sources)]).strip()
        label = None if own.gold is None else _LABELS[own.gold]
        grouping = self._grouping(record.values)
        pair = NliPair(premise, own.text, label, own.id, where=own.where, document=own, **grouping)
        return pair._replace(source_keys=_source_keys([each.text for each in own.sources]))


def _source_keys(texts: list[str]) -> tuple[bytes, ...]:
    """One for each source, and one for all together, which another row may give as one text."""
    telling = {text for text in texts if len(text.strip()) >= _SHORTEST_SOURCE}
    return tuple(text_key(text) for text in {*telling, " ".join(texts)} if text.strip())


@DatasetReader.register("coverage_documents")
class DocumentsReader(RowReader):
    """Reads the tables of `check`. Its options are those of `coverage_nli`."""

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
    ) -> None:
        options: Any = {"numeric_labels": numeric_labels, "group_columns": group_columns}
        schema = DocumentSchema(columns, encoding, split, trained_with=trained_with, **options)
        fields = TextFields(None, None)
        super().__init__(schema, fields, max_instances, serialization_dir, sample, sample_seed)

    @override(check_signature=False)
    def row_to_instance(self, row: NliPair) -> Instance:
        metadata = {"id": row.id, "gold_label": row.label, "document": row.document}
        fields: dict[str, Field] = {"metadata": MetadataField(metadata)}
        if row.label is not None and not self.schema.predicting:
            fields["label"] = NliLabelField(row.label, TWO_LABELS)
        return Instance(fields)
