"""Reads the documents to check, so that a bad row spoils no other."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Optional, Union

from more_itertools import spy

from allennlp_coverage.checking.document_rows import (
    COLUMN_NAMES,
    COMPANIONS,
    SPARES,
    DocumentParser,
    other_columns,
)
from allennlp_coverage.checking.documents import (
    Document,
    check_has_answer,
    filled_text,
    question_of,
)
from allennlp_coverage.checking.sources.files import read_sources
from allennlp_coverage.checking.sources.formats.documents import read_document
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.rows.splits import ALL, SPLIT_NAMES, in_split
from allennlp_coverage.tables.columns import Columns
from allennlp_coverage.tables.files import DEFAULT_ENCODING
from allennlp_coverage.tables.given_rows import Data, paths_of, records_of
from allennlp_coverage.tables.layouts import read_records
from allennlp_coverage.tables.records import FAULT, OTHER_SPLIT, Record, RowAccount
from allennlp_coverage.tables.values import identifier

# The fields whose columns a result does not repeat.
_CONSUMED = ("source", "text", "question", "id")
# So many rows tell whether a table has labels, and whether it can be read at all.
_FIRST_ROWS = 100


class DocumentReader:
    """
    Gives a document for each row. That of a row which cannot be read has an `error`.

    # Parameters

    columns : a user's own names for the fields of `COLUMN_NAMES`, or their positions from 0.
    encoding : that of the tables and of the source files.
    numeric_labels : the labels that 0, 1, ... stand for.
    labelled : whether to read labels.
    split : read only a file's rows of this split, or with 'all' every row.
    purpose : without a `split`, read only the rows that serve this purpose, such as `TEST`, from a
        file that has labels and several splits. Without either, every row is read.
    """

    def __init__(
        self,
        columns: Optional[Mapping[str, Union[int, str]]] = None,
        encoding: str = DEFAULT_ENCODING,
        numeric_labels: Sequence[str] = (),
        labelled: bool = True,
        split: Optional[str] = None,
        purpose: Optional[str] = None,
    ) -> None:
        self._encoding, self._split, self._purpose = encoding, split, purpose
        self._parser = DocumentParser(encoding, numeric_labels, labelled)
        names = dict(COLUMN_NAMES)
        if split or purpose:
            names["split"] = SPLIT_NAMES
        self._columns = Columns(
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

    def read_files(self, source_paths: Sequence[str], text_path: str, question: str) -> Document:
        """
        The document that the command's `--source`, `--text` and `--question` stand for.

        # Parameters

        source_paths : the sources' files and folders. The reader's `encoding` applies only to
            these.
        text_path : the file of the text to check.
        question : what the text answers. It may be empty.
        """
        text = filled_text(read_document(text_path, DEFAULT_ENCODING), "text", text_path)
        sources = read_sources(source_paths, self._encoding, text_path)
        document = Document(sources, text, question, where=text_path)
        check_has_answer(document)
        return document

    def read(self, rows: Data) -> Iterator[Document]:
        """
        The documents of some tables, or of the rows that a program holds.

        The first rows of each table are read at once, so that a wrong table is refused early.
        """
        paths = paths_of(rows)
        if paths is None:
            return self._documents(records_of(rows, self._columns))
        tables = [self._read_table(path) for path in paths]
        return (document for table in tables for document in table)

    def _read_table(self, path: str) -> Iterator[Document]:
        records = read_records(path, self._columns, self._encoding)
        first, documents = spy(self._documents(self._in_split(records, path)))
        if not first:
            raise InputError(f"{path}: there are no rows.")
        return documents

    def _in_split(self, records: Iterable[Record], path: str) -> Iterator[Record]:
        """The records of the wanted split. A bad row's split is unknown, so it keeps its place."""
        first, records = spy(records, _FIRST_ROWS)
        has_labels = any("label" in record.values for record in first)
        if self._split:
            split = self._split
        elif self._purpose and has_labels:
            split = None  # The purpose chooses.
        else:
            split = ALL

        account = RowAccount(path)
        bad_rows: deque[Record] = deque()

        def good_rows() -> Iterator[Record]:
            for number, record in enumerate(records):
                record.values["number"] = number
                if FAULT in record.values:
                    bad_rows.append(record)
                else:
                    yield record

        for record in in_split(good_rows(), split, self._purpose, account):
            while bad_rows and bad_rows[0].values["number"] < record.values["number"]:
                yield bad_rows.popleft()
            account.used += 1
            yield record
        yield from bad_rows
        if account.counts[OTHER_SPLIT]:
            self.left_out += account.counts[OTHER_SPLIT]
            account.close()

    def _documents(self, records: Iterable[Record]) -> Iterator[Document]:
        """A document for each record. If all the first ones fail, the whole table is refused."""
        first, documents = spy(map(self._document, records))
        if first and first[0].error:
            first, documents = spy(documents, _FIRST_ROWS)
            if all(document.error for document in first):
                raise InputError(first[0].error)
        return documents

    def _document(self, record: Record) -> Document:
        try:
            return self._parser.parse(record)
        except InputError as error:
            return _failed_document(record, error)


def _failed_document(record: Record, error: InputError) -> Document:
    """A bad row's document, with what still identifies it: its id, question and other columns."""
    try:
        question = question_of(record.values.get("question"), record.where)
    except InputError:
        question = ""
    return Document(
        sources=[],
        text="",
        question=question,
        where=record.where,
        id=identifier(record.values.get("id")),
        error=str(error),
        columns=other_columns(record),
    )
