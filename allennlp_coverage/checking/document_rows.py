"""What a table's row means as a `Document`. Checking and training both read rows by these rules."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Optional

from allennlp_coverage.checking.annotations import claim_labels_of, parts_of, spans_of
from allennlp_coverage.checking.documents import (
    Document,
    check_has_answer,
    filled_text,
    question_of,
)
from allennlp_coverage.checking.messages import answer_in
from allennlp_coverage.checking.sources.given import sources_of
from allennlp_coverage.checking.sources.source import Source
from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.rows.labels import label_key
from allennlp_coverage.tables.columns import OTHERS, SPARE
from allennlp_coverage.tables.files import DEFAULT_ENCODING
from allennlp_coverage.tables.records import FAULT, Record
from allennlp_coverage.tables.values import identifier, plain
from allennlp_coverage.text.sentences import Span

# For each field, the names that its column may have, the preferred one first.
COLUMN_NAMES: dict[str, Sequence[str]] = {
    "source": (
        "retrieval_context retrieved_contexts source sources contexts context article document "
        "documents doc passage passages evidence premise source_documents"
    ).split(),
    "text": (
        "summary_sentences actual_output summary claim answer response hypothesis text result"
    ).split(),
    "label": ("supported", "gold_label", "label"),
    "question": ("question", "user_input", "query", "input"),
    "id": ("id", "uid", "idx"),
    "spans": ("spans",),
    "parts": ("parts",),
    "claim_labels": ("claim_labels",),
}
# A column with the first name counts only if the table also has one with the second.
COMPANIONS = {"result": "sourcedocuments", "sourcedocuments": "result"}
# DeepEval's rows have both columns, and may leave the first one empty.
SPARES = {"retrievalcontext": "context"}

# The labels, by their `label_key`.
_SUPPORTED = "1 true yes supported supports consistent entailment".split()
_UNSUPPORTED = (
    "0 false no unsupported notsupported refutes notenoughinfo inconsistent neutral contradiction "
    "nonentailment notentailment"
).split()


@dataclass(frozen=True)
class DocumentParser:
    """
    Makes a document of a record whose fields are those of `COLUMN_NAMES`.

    # Parameters

    encoding : that of the source files which a row gives as paths.
    numeric_labels : the labels that 0, 1, ... stand for.
    labelled : whether to read the label and the columns `spans`, `parts` and `claim_labels`.
    for_training : refuse a row if one of those three columns cannot be read. Otherwise the column
        is ignored, since a user's table may mean something else by its name.
    """

    encoding: str = DEFAULT_ENCODING
    numeric_labels: Sequence[str] = ()
    labelled: bool = True
    for_training: bool = False

    def parse(self, record: Record) -> Document:
        """The record's document. Its text may be given as a list of claims."""
        where, values = record.where, record.values
        if FAULT in values:
            raise values[FAULT]

        text = answer_in(plain(values["text"]))
        claims: list[str] = []
        golds: list[Optional[bool]] = []
        if isinstance(text, list):
            for item in text:
                claim, gold = _listed_claim(item, where)
                claims.append(claim)
                golds.append(gold)
            text = " ".join(claims)

        document = Document(
            sources=self._sources(record),
            text=filled_text(text, "text", where),
            question=question_of(values.get("question"), where),
            where=where,
            id=identifier(values.get("id")),
            listed=_spans_once_joined(claims),
            gold=self._gold(record) if self.labelled else None,
            golds=tuple(golds),
            columns=other_columns(record),
        )
        check_has_answer(document)
        return self._annotated(document, record) if self.labelled else document

    def _sources(self, record: Record) -> list[Source]:
        value = plain(record.values["source"])
        is_empty = value is None or (isinstance(value, str) and not value)
        if is_empty:
            value = record.values.get(SPARE + "source", value)
        return sources_of(value, record.where, record.names.get("source", ""), self.encoding)

    def _gold(self, record: Record) -> Optional[bool]:
        """
        Whether the row's label says that the text is supported.

        0 and 1 need `numeric_labels`, unless their column is named `supported`.
        """
        label = record.values.get("label")
        key = label_key(label)
        by_number = {str(number): name for number, name in enumerate(self.numeric_labels)}
        if key in by_number:
            label = by_number[key]
        elif key in ("0", "1") and record.names.get("label") != "supported":
            raise InputError(
                f"{record.where}: files differ in what the label {key} means. Name the column "
                "`supported` if 1 means that, or list the meanings of 0, 1, ... as in "
                """--reader '{"numeric_labels": ["unsupported", "supported"]}'"""
            )
        return _is_supported(label, record.where)

    def _annotated(self, document: Document, record: Record) -> Document:
        """The document with what the columns `spans`, `parts` and `claim_labels` say."""
        text, where, values = document.text, record.where, record.values
        with self._optional_column():
            document = document._replace(spans=spans_of(values.get("spans"), text, where))
        with self._optional_column():
            document = document._replace(parts=parts_of(values.get("parts"), text, where))
        with self._optional_column():
            claims = claim_labels_of(values.get("claim_labels"), text, where)
            if claims:
                listed, golds = zip(*claims, strict=True)
                gold = all(golds) if document.gold is None else document.gold
                document = document._replace(listed=listed, golds=golds, gold=gold)
        return document

    @contextmanager
    def _optional_column(self) -> Iterator[None]:
        """Passes over a column that cannot be read, except for training."""
        try:
            yield
        except InputError:
            if self.for_training:
                raise


def other_columns(record: Record) -> dict[str, object]:
    """The columns that a result repeats, by name and in JSON's types."""
    return {name: identifier(value) for name, value in record.values.get(OTHERS, {}).items()}


def _listed_claim(item: Any, where: str) -> tuple[str, Optional[bool]]:
    """
    The text of one item in a list of claims, and whether it is labelled as supported.

    An item is a text, or as in QAGS a `sentence` with its `responses`, whose majority is the label.
    """
    if not isinstance(item, Mapping):
        return filled_text(item, "claim", where).strip(), None
    votes = []
    for response in item.get("responses") or ():
        label = response.get("response") if isinstance(response, Mapping) else response
        vote = _is_supported(label, where)
        if vote is not None:
            votes.append(vote)
    text = filled_text(item.get("sentence"), "claim", where).strip()
    if not votes:
        return text, None
    return text, votes.count(True) > votes.count(False)


def _spans_once_joined(claims: Sequence[str]) -> list[Span]:
    """Where each claim stands in the text that joins them with spaces."""
    spans, start = [], 0
    for claim in claims:
        spans.append(Span(start, start + len(claim)))
        start += len(claim) + 1
    return spans


def _is_supported(label: object, where: str) -> Optional[bool]:
    """What a label says, or None if it is empty."""
    key = label_key(label)
    if not key:
        return None
    if key not in _SUPPORTED and key not in _UNSUPPORTED:
        raise InputError(
            f"{where}: the label {excerpt(label)} does not say whether the text is supported. "
            "Write yes or no, true or false, or a label of inference in words."
        )
    return key in _SUPPORTED
