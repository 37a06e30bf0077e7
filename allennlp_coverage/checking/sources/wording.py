"""The one place where a record is put into words. `benchmarks/wording.py` compares others."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, Optional, Union

import regex
from more_itertools import constrained_batches

from allennlp_coverage.checking.sources.passages import Passage, Piece, sentence_pieces
from allennlp_coverage.checking.sources.records import Cell, Field, Record, Table
from allennlp_coverage.text.sentences import Span, num_words

# What a passage is read with, so that its subject is known: titles, keys and its record's name.
Owners = tuple[Piece, ...]

# In words. Short fields are joined into lines of up to this length, each of which is a passage.
_LONGEST_LINE = 40
# In words. A longer value is not joined with others, but read sentence by sentence.
_LONGEST_VALUE = 30
# In words. A longer line does not own the records within its record.
_LONGEST_OWNER = 20
# In characters. A key is repeated for each row, so a longer one is read once and then cut.
_LONGEST_KEY = 200
# So many owners are kept of the outermost, and of the innermost.
_MOST_OUTER, _MOST_INNER = 2, 4
# Truth values, ticks, crosses and the empty value, as they are read.
_SPELLED = {
    **dict.fromkeys(["true", "[x]", *"\u2713\u2714\u2705\u2611\u2612"], "yes"),
    **dict.fromkeys(["false", "[ ]", *"\u2715\u2716\u2717\u2718\u274c\u2610"], "no"),
    "": "not given",
}
_WITHIN_IDENTIFIER = regex.compile(r"_+|(?<=\p{Ll}{2})(?=\p{Lu}\p{Ll})")
_CAMEL_CASE = regex.compile(r"\p{Ll}{2,}(?:\p{Lu}\p{Ll}+\d*)+")


class Fact(NamedTuple):
    """A field in words. The key is empty where there is none."""

    key: str
    value: str


def name_in_words(name: Fact) -> str:
    """The words for the field that names a record, as in "product Kite:"."""
    return f"{name.key} {name.value}:".lstrip()


def facts_in_words(facts: Sequence[Fact], name: Optional[Fact]) -> str:
    """
    The words for some other fields, as in "price is $45; stock is 30."

    The record's `name` is not said again here. It serves the wordings that the benchmark compares.
    """
    text = "; ".join(f"{key} is {value}" if key else value for key, value in facts)
    return text.removesuffix(".") + "."


class Wording(NamedTuple):
    """Gives the passages of the tables and records of the source with this number."""

    source: int
    language: str

    def passages(self, data: Union[Table, Record], owners: Owners = ()) -> Iterator[Passage]:
        """The passages of a table or a record, each of which is read with the `owners`."""
        if isinstance(data, Table):
            return self._of_table(data, owners)
        return self._of_record(data, owners)

    def _of_table(self, table: Table, owners: Owners) -> Iterator[Passage]:
        """The passages of a table: its titles, and then each row as a record."""
        for title in table.titles:
            if _is_short(title):
                heading = self._label(title.span, title.text)
                yield Passage(heading, owners)
                owners = _limited((*owners, heading))
            else:
                yield from self._of_prose(title, owners)
        keys = table.header.cells
        for key in keys:
            if len(key.text) > _LONGEST_KEY:
                yield from self._of_prose(key, owners)
        if keys:
            # Each row says its keys itself. This owner has no words, but puts them in the evidence.
            owners = (*owners, Piece(self.source, table.header.span, ""))

        section: Owners = ()
        for row, record in zip(table.rows, table.records(), strict=True):
            if not row.filled:
                continue
            first, *others = row.filled
            has_only_first_field = not others and first == record.fields[0].value
            if not has_only_first_field:
                yield from self._of_record(record, (*owners, *section))
            elif not keys or not _is_short(first):
                yield from self._of_prose(first, owners)
            elif len(keys) > 2:
                # It heads the rows below it, as "Assets" does in a balance sheet.
                heading = self._label(first.span, first.text)
                yield Passage(heading, owners)
                section = (heading,)
            else:
                yield from self._of_record(record, owners)

    def _of_record(
        self, record: Record, owners: Owners, is_keyed: bool = False
    ) -> Iterator[Passage]:
        """
        The passages of a record: lines of its short fields, and those of each long field.

        Its first field is its name, which owns all of them. But a record that `is_keyed` is the
        value of a key, and has that key as its name and last owner already.
        """
        fields, name = record.fields, None
        if not is_keyed and len(fields) > 1 and _can_name(fields[0], fields[1]):
            name = _fact(fields[0])
            owners = (*owners, self._name(fields[0]))
            fields = fields[1:]
        said_name = owners[-1].text if name or is_keyed else ""
        # The first field may be a mere id. So a field called name or title owns the lines too.
        title = next(filter(_is_title, fields), None)
        # One of the record's opening lines also owns its long fields, if it is short enough.
        opening_line: Owners = ()
        is_opening, is_resumed = True, False

        for are_short, run in groupby(fields, lambda field: _is_short(field.value)):
            if not are_short:
                for field in run:
                    yield from self._of_long_field(field, _limited((*owners, *opening_line)))
                is_opening, is_resumed = False, True
                continue
            for line in constrained_batches(run, _LONGEST_LINE, get_len=_length, strict=False):
                text = facts_in_words([_fact(field) for field in line], name)
                if is_resumed:  # Without the name, the fields would seem to be an inner record's.
                    text = f"{said_name} {text}".lstrip()
                    is_resumed = False
                piece = Piece(self.source, Span(line[0].span.start, line[-1].span.end), text)
                titles = () if title is None or title in line else (self._name(title),)
                yield Passage(piece, _limited((*owners, *titles)))
                if is_opening and not opening_line and num_words(text) <= _LONGEST_OWNER:
                    opening_line = (piece,)

    def _of_long_field(self, field: Field, owners: Owners) -> Iterator[Passage]:
        """The passages of a long text, an inner record or an inner table, which its key owns."""
        key = _key(field)
        if key:
            # A column's name stands in the header, far from the value that it is read with.
            is_beside = field.span.start <= field.key.span.start < field.span.end
            place = field.key.span if is_beside else Span(field.span.start, field.span.start)
            owners = (*owners, self._label(place, key))
        if isinstance(field.value, Cell):
            return self._of_prose(field.value, owners)
        if isinstance(field.value, Table):
            return self._of_table(field.value, owners)
        return self._of_record(field.value, owners, is_keyed=bool(key))

    def _of_prose(self, cell: Cell, owners: Owners) -> Iterator[Passage]:
        for piece in sentence_pieces(cell.shown, self.source, cell.span.start, self.language):
            yield Passage(piece, owners)

    def _name(self, field: Field) -> Piece:
        return Piece(self.source, field.span, name_in_words(_fact(field)))

    def _label(self, span: Span, text: str) -> Piece:
        return Piece(self.source, span, text.rstrip(":") + ":")


def _key(field: Field) -> str:
    """The field's key in words: both `unit_price` and `unitPrice` are "unit price"."""
    key = field.key.text[:_LONGEST_KEY].rstrip(":")
    if " " in key:
        return key
    words = _WITHIN_IDENTIFIER.sub(" ", key).strip()
    return words.lower() if _CAMEL_CASE.fullmatch(key) else words


def _fact(field: Field) -> Fact:
    """A field in words. Its value must be one that `_is_short`."""
    if isinstance(field.value, Record):
        items = [_fact(item).value for item in field.value.fields]
        return Fact(_key(field), ", ".join(items) or "none")
    text = field.value.text if isinstance(field.value, Cell) else ""
    return Fact(_key(field), _SPELLED.get(text.lower().rstrip("\ufe0f"), text))


def _is_short(value: Union[Cell, Record, Table]) -> bool:
    """Whether it is read within a line of fields: a few words, or a list of a few words."""
    if isinstance(value, Cell):
        return num_words(value.text) <= _LONGEST_VALUE
    if isinstance(value, Table) or not value.is_list:
        return False
    items = [field.value.text for field in value.fields if isinstance(field.value, Cell)]
    return len(items) == len(value.fields) and num_words(" ".join(items)) <= _LONGEST_VALUE


def _can_name(field: Field, following: Field) -> bool:
    """Whether a record's first field can be its name. That of a plain list cannot."""
    if not isinstance(field.value, Cell) or field.value.text.lower() in _SPELLED:
        return False
    return _is_short(field.value) and bool(field.key.text or following.key.text)


def _is_title(field: Field) -> bool:
    return field.key.text.lower() in ("name", "title") and _can_name(field, field)


def _length(field: Field) -> int:
    return num_words(" ".join(_fact(field)))


def _limited(owners: Owners) -> Owners:
    """The owners, or if there are too many, the outermost and the innermost ones."""
    if len(owners) <= _MOST_OUTER + _MOST_INNER:
        return owners
    return (*owners[:_MOST_OUTER], *owners[-_MOST_INNER:])
