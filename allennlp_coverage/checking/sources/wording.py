"""The one place where a record is put into words. `benchmarks/wording.py` compares others."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, Optional, Union

import regex
from more_itertools import constrained_batches

from allennlp_coverage.checking.sources.passages import Passage, Piece, sentence_pieces
from allennlp_coverage.checking.sources.records import Cell, Field, Record, Table
from allennlp_coverage.text.sentences import Span, num_words

Owners = tuple[Piece, ...]

# In words: the fields that make one passage, a value that is read by sentences, and an owner.
_LONGEST_LINE, _LONGEST_VALUE, _LONGEST_OWNER = 40, 30, 20
# In characters. A key is repeated for each row, so a longer one is read once and then cut.
_LONGEST_KEY = 200
_MOST_OWNERS = 6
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
    """A record's first field, which names it."""
    return f"{name.key} {name.value}:".lstrip()


def facts_in_words(facts: Sequence[Fact], name: Optional[Fact]) -> str:
    """Some of its other fields."""
    text = "; ".join(f"{key} is {value}" if key else value for key, value in facts)
    return text.removesuffix(".") + "."


class Wording(NamedTuple):
    """Gives the passages of the tables and records of the source with this number."""

    source: int
    language: str

    def passages(self, found: Union[Table, Record], owners: Owners = ()) -> Iterator[Passage]:
        if isinstance(found, Table):
            return self._of_table(found, owners)
        return self._of_record(found, owners)

    def _of_table(self, table: Table, owners: Owners) -> Iterator[Passage]:
        """The header is read within each row. As an owner without words, it is shown with it."""
        for title in table.titles:
            if _is_short(title):
                yield Passage(heading := self._label(title.span, title.text), owners)
                owners = _limited((*owners, heading))
            else:
                yield from self._of_prose(title, owners)
        for key in table.header.cells:
            if len(key.text) > _LONGEST_KEY:
                yield from self._of_prose(key, owners)
        if table.header.cells:
            owners = (*owners, Piece(self.source, table.header.span, ""))
        section: Owners = ()
        for row, record in zip(table.rows, table.records(), strict=True):
            if not row.filled:
                continue
            first, *others = row.filled
            if others or first != record.fields[0].value:
                yield from self._of_record(record, (*owners, *section))
            elif _is_short(first) and len(table.header.cells) > 2:
                # It heads the rows below it, as "Assets" does in a balance sheet.
                section = (self._label(first.span, first.text),)
                yield Passage(section[0], owners)
            elif table.header.cells and _is_short(first):
                yield from self._of_record(record, owners)
            else:
                yield from self._of_prose(first, owners)

    def _of_record(
        self, record: Record, owners: Owners, is_keyed: bool = False
    ) -> Iterator[Passage]:
        """
        The record's name owns its other fields, and with its first line the records within it.

        A record that is the value of a key has that key as its name.
        """
        fields, name = record.fields, None
        if not is_keyed and len(fields) > 1 and _can_name(fields[0], fields[1]):
            name = _fact(fields[0])
            owners = (*owners, Piece(self.source, fields[0].span, name_in_words(name)))
            fields = fields[1:]
        # An id may stand first. Then a line without the record's name or title is read with that.
        title = next(filter(_is_title, fields), None)
        # After an inner record, the name is said again: else the fields would seem to be its.
        again = owners[-1].text if name or is_keyed else ""
        inner_owners, is_resumed = owners, False
        for place, (is_short, group) in enumerate(groupby(fields, lambda f: _is_short(f.value))):
            if not is_short:
                for field in group:
                    yield from self._of_long_field(field, _limited(inner_owners))
                is_resumed = True
                continue
            for line in constrained_batches(group, _LONGEST_LINE, get_len=_length, strict=False):
                text = facts_in_words([_fact(field) for field in line], name)
                span = Span(line[0].span.start, line[-1].span.end)
                piece = Piece(self.source, span, f"{again} {text}".lstrip() if is_resumed else text)
                titles = () if title is None or title in line else (self._title(title),)
                yield Passage(piece, _limited((*owners, *titles)))
                is_resumed = False
                if not place and inner_owners == owners and num_words(text) <= _LONGEST_OWNER:
                    inner_owners = (*owners, piece)

    def _of_long_field(self, field: Field, owners: Owners) -> Iterator[Passage]:
        """Its key owns the sentences or the records of its value."""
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

    def _title(self, field: Field) -> Piece:
        return Piece(self.source, field.span, name_in_words(_fact(field)))

    def _label(self, span: Span, text: str) -> Piece:
        return Piece(self.source, span, text.rstrip(":") + ":")


def _key(field: Field) -> str:
    key = field.key.text[:_LONGEST_KEY].rstrip(":")
    if " " in key:
        return key
    words = _WITHIN_IDENTIFIER.sub(" ", key).strip()
    return words.lower() if _CAMEL_CASE.fullmatch(key) else words


def _fact(field: Field) -> Fact:
    """Of a field whose value `_is_short`."""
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
    """The first item of a plain list names nothing."""
    if not isinstance(field.value, Cell) or field.value.text.lower() in _SPELLED:
        return False
    return _is_short(field.value) and bool(field.key.text or following.key.text)


def _is_title(field: Field) -> bool:
    return field.key.text.lower() in ("name", "title") and _can_name(field, field)


def _length(field: Field) -> int:
    return num_words(" ".join(_fact(field)))


def _limited(owners: Owners) -> Owners:
    """The outermost and the innermost ones."""
    return owners if len(owners) <= _MOST_OWNERS else (*owners[:2], *owners[2 - _MOST_OWNERS :])
