"""Finds the columns that a reader needs among the names that a file uses."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import lru_cache
from typing import Optional, Union

from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.common.notices import warn
from allennlp_coverage.text.spelling import spelling

# The field of a record that holds the columns which are not consumed.
OTHERS = "other columns"
# The field of a spare column is this and the field that it serves, as in "spare source".
SPARE = "spare "

_ADVICE = "The reader's `columns` option sets other names, or positions."
# In characters: the spaces that may stand around a name in a header.
_PADDING = 8


@lru_cache(maxsize=1024)
def name_key(name: str) -> str:
    """What is left of a name without its case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_-]+", "", spelling(name))


class Columns:
    """
    Tells which column of a header holds each field. A field is what a reader needs, such as the
    premise, whatever a file calls it.

    A field's names are tried in this order: the one that the user has `configured`, the `usual`
    ones, and last the one that the model was `trained_with`. If a header has several of them, the
    first is read, unless `_doubt` finds that another could be meant.

    # Parameters

    usual : for each field, the names that its column may have, the preferred one first. The first
        two fields are required, and the third is the gold: the label or the answer.
    configured : a user's own name for some fields, or their positions from 0 in a file without a
        header. The usual names still serve where a file lacks the user's name.
    lenient : pass over a field that is not required, if two columns could be it.
    companions : names too common to count alone, each with the name that must stand beside it.
        Such a name never competes with another. Both are given as their `name_key`.
    trained_with : what was configured for another file. Its names serve where no usual one does.
    keeps_bad_rows : a row that cannot be read becomes a record of its fault, and reading goes on.
    spares : by a column's `name_key`, that of the column to use in a row that leaves it empty.
    consumed : with these fields, a record also has every column but theirs, under `OTHERS`.
    """

    def __init__(
        self,
        usual: Mapping[str, Sequence[str]],
        configured: Mapping[str, Union[int, str]],
        lenient: bool,
        companions: Optional[Mapping[str, str]] = None,
        trained_with: Optional[Mapping[str, Union[int, str]]] = None,
        keeps_bad_rows: bool = False,
        spares: Optional[Mapping[str, str]] = None,
        consumed: Sequence[str] = (),
    ) -> None:
        self.keeps_bad_rows, self.consumed = keeps_bad_rows, consumed
        self._lenient, self._spares = lenient, spares or {}
        fields = list(usual)
        self.required, self.gold = fields[:2], fields[2]
        self.positions = {field: at for field, at in configured.items() if isinstance(at, int)}
        self._check_configured(configured, fields)

        # A table without a header gets the header 0, 1, and so on, as in pandas. So from here on a
        # position is a name.
        self._configured = {field: str(name) for field, name in configured.items()}
        self._position_names = set(map(str, self.positions.values()))
        self._inherited = _inherited_names(trained_with or {}, configured, usual)

        # A name that the user gives to one field is no longer a usual name of any. But a field
        # without usual names, such as the group, may share its column with another.
        taken = {name_key(name) for field, name in self._configured.items() if usual[field]}
        self.names = {
            field: [name for name in names if name_key(name) not in taken]
            for field, names in usual.items()
        }
        for field, name in self._configured.items():
            self.names[field].insert(0, name)
        for field, name in self._inherited.items():
            self.names[field].append(name)
            taken.add(name_key(name))
        self._companions = {
            key: companion for key, companion in (companions or {}).items() if key not in taken
        }

        all_names = [name for names in self.names.values() for name in names]
        self._known = set(map(name_key, all_names))
        self._longest = _PADDING + max(map(len, all_names))
        self._located: dict[tuple[str, ...], tuple[dict[str, int], dict[str, str]]] = {}

    def _check_configured(
        self, configured: Mapping[str, Union[int, str]], fields: list[str]
    ) -> None:
        if unknown := sorted(configured.keys() - set(fields)):
            raise InputError(
                f"columns has the key {unknown[0]!r}; its keys are {', '.join(fields)}."
            )
        if not self.positions:
            return
        places = list(self.positions.values())
        has_names_too = len(places) < len(configured)
        lacks_required = any(field not in configured for field in self.required)
        repeats_a_place = len(set(places)) < len(places)
        if has_names_too or lacks_required or repeats_a_place or min(places) < 0:
            raise InputError(
                f"columns must have names alone, or different positions from 0 that include the "
                f"{' and the '.join(self.required)}, not {dict(configured)}."
            )

    @staticmethod
    def numbered(width: int) -> list[str]:
        """The header that a table without one is given."""
        return list(map(str, range(width)))

    def is_header(self, cells: Sequence[str]) -> bool:
        """Whether the cells name the required fields."""
        return all(self.candidates(field, cells) for field in self.required)

    def repeats_header(self, cells: Sequence[str], places: dict[str, int]) -> bool:
        """
        Whether a row of `cells` is the header of a second file that was appended to the first.

        `places` has each field's column.
        """
        if self.positions and self.gold in places:
            # Such a header may have any names, but no label is the word "label".
            gold = cells[places[self.gold]]
            if gold and name_key(gold[:100]) == self.gold:
                return True
        return all(self._knows(cells[at]) for at in places.values()) and self.is_header(cells)

    def _knows(self, cell: str) -> bool:
        """Whether the cell is a name of any field. A long text is ruled out cheaply."""
        return len(cell) <= self._longest and name_key(cell) in self._known

    def expected(self, field: Optional[str] = None) -> str:
        """For messages: the names of one field, or of all the required ones."""
        fields = [field] if field else self.required
        return " and ".join(f"the {each} ({', '.join(self.names[each])})" for each in fields)

    def candidates(self, field: str, header: Sequence[str]) -> list[int]:
        """The places in the header that could hold the field, the preferred one first."""
        keys = [name_key(cell) for cell in header]
        is_numbered = all(key.isdecimal() or not key for key in keys)
        places = []
        for name in dict.fromkeys(map(name_key, self.names[field])):
            lacks_companion = self._companions.get(name, name) not in keys
            # In a row of values, a cell may happen to equal a position.
            is_stray_number = name in self._position_names and not is_numbered
            if not lacks_companion and not is_stray_number:
                places += [place for place, key in enumerate(keys) if key == name]
        return places

    def locate(self, header: Sequence[str], where: str) -> tuple[dict[str, int], dict[str, str]]:
        """For each field that `header` has: its place there, and the `name_key` of its column."""
        header = tuple(header)
        if header not in self._located:
            places = self._locate(header, where)
            keys = {field: name_key(header[place]) for field, place in places.items()}
            self._located[header] = places, keys
        return self._located[header]

    def others(self, header: Sequence[str], places: Mapping[str, int]) -> dict[str, int]:
        """The place of each named column that is not consumed. A second `note` is `note.1`."""
        if not self.consumed:
            return {}
        consumed = {place for field, place in places.items() if field in self.consumed}
        others: dict[str, int] = {}
        for place, name in enumerate(header):
            if not name or place in consumed:
                continue
            unique, number = name, 0
            while unique in others:
                number += 1
                unique = f"{name}.{number}"
            others[unique] = place
        return others

    def _locate(self, header: Sequence[str], where: str) -> dict[str, int]:
        if not self.is_header(header):
            found = excerpt(list(header))
            raise InputError(f"{where}: expected {self.expected()}, but found {found}. {_ADVICE}")
        places, spares = {}, {}
        for field in self.names:
            candidates = self.candidates(field, header)
            if not candidates:
                continue
            chosen, *rivals = (header[place] for place in candidates)
            if doubt := self._doubt(field, chosen, rivals, header):
                if self._lenient and field not in self.required:
                    continue
                raise InputError(f"{where}: {doubt}")
            places[field] = candidates[0]
            for place in candidates[1:]:
                if name_key(header[place]) == self._spares.get(name_key(chosen)):
                    spares[SPARE + field] = place
                    rivals.remove(header[place])
            if passed_over := self._passed_over(field, chosen, rivals):
                warn(f"{where}: the {field} is read from {chosen!r}, not {passed_over!r}.")
        return places | spares

    def _is_essential(self, field: str) -> bool:
        return field in self.required or field == self.gold

    def _passed_over(self, field: str, chosen: str, rivals: list[str]) -> Optional[str]:
        """A name that the user may have expected to be read in place of the `chosen` one."""
        if configured := self._configured.get(field):
            return None if name_key(configured) == name_key(chosen) else configured
        if not self._is_essential(field):
            return None
        return next((name for name in rivals if name_key(name) not in self._companions), None)

    def _doubt(
        self, field: str, chosen: str, rivals: list[str], header: Sequence[str]
    ) -> Optional[str]:
        """Why the `chosen` column may not be the field's, if there is a reason."""
        if rivals and name_key(rivals[0]) == name_key(chosen):
            return f"two columns are named {chosen!r}; rename one."
        if not self._is_essential(field):
            return None
        if configured := self._configured.get(field):
            if name_key(configured) == name_key(chosen):
                return None
            unknown = [name for name in header if name_key(name) not in self._known]
            if near := get_close_matches(configured, unknown, n=1, cutoff=0.8):
                return f"`columns` names {configured!r}, but the column is called {near[0]!r}."
        is_preferred = name_key(chosen) in (field, name_key(self.names[field][0]))
        for rival in rivals:
            is_inherited = name_key(rival) == name_key(self._inherited.get(field, ""))
            gives_way = is_preferred or name_key(rival) in self._companions
            if is_inherited or not gives_way:
                return f"both {chosen!r} and {rival!r} could be the {field}. {_ADVICE}"
        return None


def _inherited_names(
    trained_with: Mapping[str, Union[int, str]],
    configured: Mapping[str, Union[int, str]],
    usual: Mapping[str, Sequence[str]],
) -> dict[str, str]:
    """The names from training that may serve for another file too. Positions never do."""
    inherited = {}
    for field, name in trained_with.items():
        if not isinstance(name, str) or field in configured:
            continue
        # Training may have read its premise from a column `hypothesis`. Another file's is not that.
        names_a_field = name_key(name) in usual
        if not (names_a_field and usual[field]):
            inherited[field] = name
    return inherited
