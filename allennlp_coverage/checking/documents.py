"""A source with a text to check against it: from two files, or from each row of a table."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Optional, Union

from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.rows.labels import label_key
from allennlp_coverage.tables.columns import Columns
from allennlp_coverage.tables.files import DEFAULT_ENCODING, read_lines
from allennlp_coverage.tables.given_rows import Data, mappings_of, paths_of
from allennlp_coverage.tables.layouts import read_records
from allennlp_coverage.tables.records import Record, json_record
from allennlp_coverage.tables.values import exact_text, identifier, plain
from allennlp_coverage.text.sentences import WORD, Span, sentences

# About 800,000 words.
MAX_CHARACTERS = 5_000_000

COLUMN_NAMES = {
    "source": ("source", "article", "document", "doc", "context", "passage", "evidence", "premise"),
    "text": ("summary_sentences", "summary", "claim", "answer", "response", "hypothesis", "text"),
    "label": ("supported", "gold_label", "label"),
    "id": ("id", "uid", "idx"),
}
_SUPPORTED = {
    **dict.fromkeys("1 true yes supported supports consistent entailment".split(), True),
    **dict.fromkeys("0 false no unsupported notsupported refutes notenoughinfo".split(), False),
    **dict.fromkeys(
        "inconsistent neutral contradiction nonentailment notentailment".split(), False
    ),
}


class Document(NamedTuple):
    source: str
    text: str
    claims: list[Span]
    where: str
    id: object = None
    # Whether the whole text is supported, or else each claim.
    gold: Optional[bool] = None
    golds: Sequence[Optional[bool]] = ()


class DocumentReader:
    """`language` has the rules for sentences. Unless the rows are `labelled`, no label is read."""

    def __init__(
        self,
        language: str = "en",
        columns: Optional[Mapping[str, Union[int, str]]] = None,
        encoding: str = DEFAULT_ENCODING,
        numeric_labels: Sequence[str] = (),
        labelled: bool = True,
    ) -> None:
        self.language, self._encoding, self._labelled = language, encoding, labelled
        self._numbers = {str(number): label for number, label in enumerate(numeric_labels)}
        self.columns = Columns(COLUMN_NAMES, columns or {}, lenient=False)

    def read_files(self, source: str, text: str) -> Document:
        values = {"source": self._read_text(source), "text": self._read_text(text)}
        return self.parse(Record(text, values), source)

    def read(self, rows: Data) -> list[Document]:
        """Of tables, or of the rows that a program holds."""
        if (paths := paths_of(rows)) is None:
            numbered = enumerate(mappings_of(rows), start=1)
            return [self.parse(json_record(row, self.columns, f"row {n}")) for n, row in numbered]
        documents = []
        for path in paths:
            if not (
                found := list(map(self.parse, read_records(path, self.columns, self._encoding)))
            ):
                raise InputError(f"{path}: there are no rows.")
            documents += found
        return documents

    def parse(self, record: Record, source_name: Optional[str] = None) -> Document:
        """The text may be a list of claims. As in QAGS, each may come with its `responses`."""
        where, values = record.where, record.values
        source = _checked(values["source"], "source", source_name or where)
        golds: Sequence[Optional[bool]] = ()
        if isinstance(given := plain(values["text"]), list) and given:
            listed, golds = zip(*(_listed_claim(each, where) for each in given), strict=True)
            text, claims = _checked(" ".join(listed), "text", where), list(_joined(listed))
        else:
            text = _checked(None if given == [] else given, "text", where)
            claims = sentences(text, self.language)
        gold = self._gold(record) if self._labelled else None
        return Document(source, text, claims, where, identifier(values.get("id")), gold, golds)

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

    def _read_text(self, path: str) -> str:
        """It stops soon after the limit, which `parse` then names."""
        lines, size = [], 0
        for _, line in read_lines(path, self._encoding):
            lines.append(line)
            if (size := size + len(line)) > MAX_CHARACTERS:
                break
        return "".join(lines)


def _checked(value: object, name: str, where: str) -> str:
    if len(text := exact_text(value, name, where)) > MAX_CHARACTERS:
        raise InputError(
            f"{where}: the {name} has over {MAX_CHARACTERS:,} characters, which is the limit."
        )
    if not WORD.search(text):
        raise InputError(f"{where}: the {name} is empty, or has no word in it.")
    return text


def _listed_claim(claim: object, where: str) -> tuple[str, Optional[bool]]:
    """It is supported if most of its responses say so."""
    if not isinstance(claim, Mapping):
        return _checked(claim, "claim", where).strip(), None
    given = (
        r.get("response") if isinstance(r, Mapping) else r for r in claim.get("responses") or ()
    )
    votes = [vote for each in given if (vote := _is_supported(each, where)) is not None]
    text = _checked(claim.get("sentence"), "claim", where).strip()
    return text, 2 * sum(votes) > len(votes) if votes else None


def _joined(claims: Sequence[str]) -> Iterator[Span]:
    start = 0
    for claim in claims:
        yield Span(start, start + len(claim))
        start += len(claim) + 1


def _is_supported(label: object, where: str) -> Optional[bool]:
    if (key := label_key(label)) and key not in _SUPPORTED:
        raise InputError(
            f"{where}: the label {excerpt(label)} does not say whether the text is supported. "
            "Write yes or no, true or false, or a label of inference in words."
        )
    return _SUPPORTED.get(key)
