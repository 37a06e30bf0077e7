"""A text with its sources and its question, from files or from each row of a table."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from typing import NamedTuple, Optional, Union

from more_itertools import spy

from allennlp_coverage.checking.annotations import Part, claim_labels_of, parts_of, spans_of
from allennlp_coverage.checking.messages import answer_in, question_in
from allennlp_coverage.checking.reasoning import reasoning_in, without
from allennlp_coverage.checking.sources.files import read_sources
from allennlp_coverage.checking.sources.formats.documents import read_document
from allennlp_coverage.checking.sources.given import sources_of
from allennlp_coverage.checking.sources.source import Source, check_length, is_empty
from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.rows.labels import label_key
from allennlp_coverage.rows.splits import ALL, SPLIT_NAMES, in_split
from allennlp_coverage.tables.columns import OTHERS, SPARE, Columns
from allennlp_coverage.tables.files import DEFAULT_ENCODING
from allennlp_coverage.tables.given_rows import Data, mappings_of, paths_of
from allennlp_coverage.tables.layouts import read_records
from allennlp_coverage.tables.records import FAULT, OTHER_SPLIT, Record, RowAccount, json_record
from allennlp_coverage.tables.values import exact_text, identifier, plain
from allennlp_coverage.text.sentences import Span

COLUMN_NAMES = {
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
# The first name counts only beside the second.
COMPANIONS = {"result": "sourcedocuments", "sourcedocuments": "result"}
# DeepEval's rows have both columns, and may leave the first one empty.
SPARES = {"retrievalcontext": "context"}
# The fields whose columns a result does not repeat.
_CONSUMED = ("source", "text", "question", "id")
SUPPORTS = {
    **dict.fromkeys("1 true yes supported supports consistent entailment".split(), True),
    **dict.fromkeys("0 false no unsupported notsupported refutes notenoughinfo".split(), False),
    **dict.fromkeys(
        "inconsistent neutral contradiction nonentailment notentailment".split(), False
    ),
}
# If none of so many first rows can be read, the fault is the table's.
_FIRST_ROWS = 100


class Document(NamedTuple):
    sources: Sequence[Source]
    text: str
    question: str = ""
    where: str = "the text"
    id: object = None
    # The claims, if the user has listed them.
    listed: Sequence[Span] = ()
    # Whether the whole text is supported, or else each listed claim.
    gold: Optional[bool] = None
    golds: Sequence[Optional[bool]] = ()
    # Why its row cannot be read.
    error: str = ""
    # The stretches of the text that are labelled as unsupported. None where they are unknown.
    spans: Optional[Sequence[Span]] = None
    # What stretches of the text are, for training.
    parts: Sequence[Part] = ()
    # The row's other columns, in JSON's types.
    columns: Mapping[str, object] = {}

    @property
    def hidden(self) -> list[Span]:
        """The stretches of the text that are a model's reasoning, and no part of its answer."""
        return [
            span
            for span in reasoning_in(self.text)
            if not any(claim.start < span.end and span.start < claim.end for claim in self.listed)
        ]

    @property
    def answer(self) -> str:
        """The text with a line break for each hidden character, so its offsets are the text's."""
        return without(self.text, self.hidden)

    @property
    def has_empty_source(self) -> bool:
        return all(map(is_empty, self.sources))


class DocumentReader:
    """
    Unless the rows are `labelled`, no label is read. With a `split` or a `purpose`, only those rows
    of a file are read, as by `coverage_nli`; a `purpose` chooses only among rows with labels.
    Columns `spans`, `parts` and `claim_labels` that mean something else are refused only
    `for_training`.
    """

    def __init__(
        self,
        columns: Optional[Mapping[str, Union[int, str]]] = None,
        encoding: str = DEFAULT_ENCODING,
        numeric_labels: Sequence[str] = (),
        labelled: bool = True,
        split: Optional[str] = None,
        purpose: Optional[str] = None,
        for_training: bool = False,
    ) -> None:
        self._encoding, self._labelled, self._for_training = encoding, labelled, for_training
        self._numbers = {str(number): label for number, label in enumerate(numeric_labels)}
        self._split, self._purpose = split or (None if purpose else ALL), purpose
        names = COLUMN_NAMES | ({"split": SPLIT_NAMES} if split or purpose else {})
        self.columns = Columns(
            names,
            columns or {},
            lenient=False,
            companions=COMPANIONS,
            keeps_bad_rows=True,
            spares=SPARES,
            consumed=_CONSUMED,
        )
        # How many rows of the files that have been read are of another split.
        self.left_out = 0

    def read_files(self, sources: Sequence[str], text: str, question: str) -> Document:
        """The `encoding` describes the sources alone."""
        own = _filled(read_document(text, DEFAULT_ENCODING), "text", text)
        found = read_sources(sources, self._encoding, text)
        return _answering(Document(found, own, question, text))

    def read(self, rows: Data) -> Iterator[Document]:
        """Of tables, or of the rows that a program holds. The first ones are read at once."""
        if (paths := paths_of(rows)) is None:
            numbered = enumerate(mappings_of(rows), start=1)
            return self._parsed(json_record(row, self.columns, f"row {n}") for n, row in numbered)
        tables = [self._of_file(path) for path in paths]
        return (document for table in tables for document in table)

    def _of_file(self, path: str) -> Iterator[Document]:
        records = read_records(path, self.columns, self._encoding)
        first, documents = spy(self._parsed(self._chosen(records, path)))
        if not first:
            raise InputError(f"{path}: there are no rows.")
        return documents

    def _chosen(self, records: Iterable[Record], path: str) -> Iterator[Record]:
        """Those of the split. A bad row's split is unknown, so it stays, and in its place."""
        first, records = spy(records, _FIRST_ROWS)
        is_labelled = any("label" in each.values for each in first)
        split = self._split or (None if is_labelled else ALL)
        account, bad = RowAccount(path), deque[Record]()

        def readable() -> Iterator[Record]:
            for number, record in enumerate(records):
                record.values["number"] = number
                if FAULT in record.values:
                    bad.append(record)
                else:
                    yield record

        for record in in_split(readable(), split, self._purpose, account):
            while bad and bad[0].values["number"] < record.values["number"]:
                yield bad.popleft()
            account.used += 1
            yield record
        yield from bad
        if account.counts[OTHER_SPLIT]:
            self.left_out += account.counts[OTHER_SPLIT]
            account.close()

    def _parsed(self, records: Iterable[Record]) -> Iterator[Document]:
        first, documents = spy(map(self._parse_or_fail, records))
        if first and first[0].error:
            first, documents = spy(documents, _FIRST_ROWS)
            if all(each.error for each in first):
                raise InputError(first[0].error)
        return documents

    def _parse_or_fail(self, record: Record) -> Document:
        try:
            return self.parse(record)
        except InputError as error:
            id = identifier(record.values.get("id"))
            failed = Document([], "", "", record.where, id, columns=_other_columns(record))
            with suppress(InputError):
                failed = failed._replace(
                    question=_question(record.values.get("question"), record.where)
                )
            return failed._replace(error=str(error))

    def parse(self, record: Record) -> Document:
        """The text may be a list of claims. As in QAGS, each may come with its `responses`."""
        where, values, names = record
        if FAULT in values:
            raise values[FAULT]
        listed: Sequence[str] = ()
        golds: Sequence[Optional[bool]] = ()
        if isinstance(given := answer_in(plain(values["text"])), list) and given:
            listed, golds = zip(*(_listed_claim(each, where) for each in given), strict=True)
        source = plain(values["source"])
        if source is None or (isinstance(source, str) and not source):
            source = values.get(SPARE + "source", source)
        document = Document(
            sources_of(source, where, names.get("source", ""), self._encoding),
            _filled(" ".join(listed) if isinstance(given, list) else given, "text", where),
            _question(values.get("question"), where),
            where,
            identifier(values.get("id")),
            list(_joined(listed)),
            self._gold(record) if self._labelled else None,
            golds,
            columns=_other_columns(record),
        )
        document = _answering(document)
        return self._annotated(document, record) if self._labelled else document

    def _annotated(self, document: Document, record: Record) -> Document:
        text, where = document.text, record.where
        with nullcontext() if self._for_training else suppress(InputError):
            document = document._replace(spans=spans_of(record.values.get("spans"), text, where))
        with nullcontext() if self._for_training else suppress(InputError):
            document = document._replace(parts=parts_of(record.values.get("parts"), text, where))
        with nullcontext() if self._for_training else suppress(InputError):
            if claims := claim_labels_of(record.values.get("claim_labels"), text, where):
                listed, golds = zip(*claims, strict=True)
                gold = all(golds) if document.gold is None else document.gold
                document = document._replace(listed=listed, golds=golds, gold=gold)
        return document

    def _gold(self, record: Record) -> Optional[bool]:
        """Only under the name `supported` does a number explain itself."""
        label = record.values.get("label")
        if (key := label_key(label)) in self._numbers:
            label = self._numbers[key]
        elif key in ("0", "1") and record.names.get("label") != "supported":
            raise InputError(
                f"{record.where}: files differ in what the label {key} means. Name the column "
                "`supported` if 1 means that, or list the meanings of 0, 1, ... as in "
                """--reader '{"numeric_labels": ["unsupported", "supported"]}'"""
            )
        return _is_supported(label, record.where)


def unanswered(source: object, question: object) -> Document:
    """One whose text is still to come."""
    where = "The text"
    return Document(sources_of(source, where), "", _question(question, where), where)


def with_text(document: Document, text: str) -> Document:
    return _answering(document._replace(text=_filled(text, "text", document.where)))


def _question(value: object, where: str) -> str:
    return exact_text(question_in(plain(value)), "question", where)


def _other_columns(record: Record) -> dict[str, object]:
    return {name: identifier(value) for name, value in record.values.get(OTHERS, {}).items()}


def _answering(document: Document) -> Document:
    if not document.answer.strip():
        raise InputError(f"{document.where}: the text is all reasoning, and has no answer.")
    return document


def _filled(value: object, name: str, where: str) -> str:
    """An empty answer is a pipeline's failure, which must not pass as a text without claims."""
    text = exact_text(value, name, where)
    check_length(len(text), name, where)
    if not text.strip():
        raise InputError(f"{where}: the {name} is empty.")
    return text


def _listed_claim(claim: object, where: str) -> tuple[str, Optional[bool]]:
    """It is supported if most of its responses say so."""
    if not isinstance(claim, Mapping):
        return _filled(claim, "claim", where).strip(), None
    given = (
        r.get("response") if isinstance(r, Mapping) else r for r in claim.get("responses") or ()
    )
    votes = [vote for each in given if (vote := _is_supported(each, where)) is not None]
    text = _filled(claim.get("sentence"), "claim", where).strip()
    return text, 2 * sum(votes) > len(votes) if votes else None


def _joined(claims: Sequence[str]) -> Iterator[Span]:
    start = 0
    for claim in claims:
        yield Span(start, start + len(claim))
        start += len(claim) + 1


def _is_supported(label: object, where: str) -> Optional[bool]:
    if (key := label_key(label)) and key not in SUPPORTS:
        raise InputError(
            f"{where}: the label {excerpt(label)} does not say whether the text is supported. "
            "Write yes or no, true or false, or a label of inference in words."
        )
    return SUPPORTS.get(key)
