"""Finds the columns that a reader needs among the names that a file uses."""

import itertools
import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import lru_cache
from typing import Optional, Union

from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.common.notices import warn
from allennlp_coverage.text.spelling import spelling

_ADVICE = "The reader's `columns` option sets other names, or positions."

# The field that holds the columns which are not consumed, and how that of a spare column starts.
OTHERS, SPARE = "other columns", "spare "


@lru_cache(maxsize=1024)
def name_key(name: str) -> str:
    """What is left of a name without its case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_-]+", "", spelling(name))


class Columns:
    """
    # Parameters

    usual : for each field, the names that its column may have, the preferred one first. The first
        two fields are required, and the third is gold.
    configured : a user's own name for some fields, or their positions from 0 in a file without a
        header. The usual names still serve where a file lacks it.
    lenient : pass over a field that is not required, if two columns have its name.
    companions : names too common to count alone, each with the name that must stand beside it.
    trained_with : what was configured for another file. Its names serve where no usual one does.
    keeps_bad_rows : a row that cannot be read becomes a record of its fault, and reading goes on.
    spares : by a column's name, the one that serves in its place in a row that leaves it empty.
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
        self.keeps_bad_rows, self.consumed, self._spares = keeps_bad_rows, consumed, spares or {}
        if unknown := sorted(configured.keys() - usual.keys()):
            raise InputError(
                f"columns has the key {unknown[0]!r}; its keys are {', '.join(usual)}."
            )
        self.required, self.gold = list(usual)[:2], list(usual)[2]
        self.positions = {field: at for field, at in configured.items() if isinstance(at, int)}
        places = list(self.positions.values())
        is_whole = self.positions.keys() == configured.keys() >= set(self.required)
        if places and not (is_whole and min(places) >= 0 and len(set(places)) == len(places)):
            raise InputError(
                f"columns must have names alone, or different positions from 0 that include the "
                f"{' and the '.join(self.required)}, not {dict(configured)}."
            )
        # A table without a header gets the header 0, 1, and so on, as in pandas.
        configured = {field: str(name) for field, name in configured.items()}
        self._numbers = set(map(str, self.positions.values()))
        # A field without usual names, such as the group, may share its column with another.
        taken = {name_key(name) for field, name in configured.items() if usual[field]}
        self.names = {
            field: [name for name in names if name_key(name) not in taken]
            for field, names in usual.items()
        }
        for field, name in configured.items():
            self.names[field].insert(0, name)
        self._inherited = {
            field: name
            for field, name in (trained_with or {}).items()
            if isinstance(name, str) and field not in configured
            if name_key(name) not in usual or not usual[field]
        }
        for field, name in self._inherited.items():
            self.names[field].append(name)
            taken.add(name_key(name))
        self._configured, self._lenient = configured, lenient
        self._companions = {k: v for k, v in (companions or {}).items() if k not in taken}
        self._known = {name_key(name) for names in self.names.values() for name in names}
        # With room for spaces around it.
        self._longest = 8 + max(len(name) for names in self.names.values() for name in names)
        self._located: dict[tuple[str, ...], tuple[dict[str, int], dict[str, str]]] = {}

    @staticmethod
    def numbered(width: int) -> list[str]:
        return list(map(str, range(width)))

    def is_header(self, cells: Sequence[str]) -> bool:
        return all(self.candidates(field, cells) for field in self.required)

    def repeats_header(self, cells: Sequence[str], places: dict[str, int]) -> bool:
        """Whether a row is the header of a file that was joined on."""
        gold = cells[places[self.gold]] if self.positions and self.gold in places else ""
        if gold and name_key(gold[:100]) == self.gold:
            return True
        return all(self._knows(cells[at]) for at in places.values()) and self.is_header(cells)

    def _knows(self, cell: str) -> bool:
        return len(cell) <= self._longest and name_key(cell) in self._known

    def expected(self, field: Optional[str] = None) -> str:
        """For messages: the names of one field, or of all the required ones."""
        fields = [field] if field else self.required
        return " and ".join(f"the {each} ({', '.join(self.names[each])})" for each in fields)

    def locate(self, header: Sequence[str], where: str) -> tuple[dict[str, int], dict[str, str]]:
        """For each field that `header` has: its place there, and the `name_key` of its column."""
        header = tuple(header)
        if header not in self._located:
            places = self._locate(header, where)
            self._located[header] = places, {f: name_key(header[at]) for f, at in places.items()}
        return self._located[header]

    def others(self, header: Sequence[str], places: Mapping[str, int]) -> dict[str, int]:
        """The place of each named column that is not consumed. A repeated name gets a number."""
        taken = {at for field, at in places.items() if field in self.consumed}
        found: dict[str, int] = {}
        for at, name in enumerate(header if self.consumed else ()):
            if name and at not in taken:
                names = itertools.chain([name], (f"{name}.{n}" for n in itertools.count(1)))
                found[next(each for each in names if each not in found)] = at
        return found

    def _locate(self, header: Sequence[str], where: str) -> dict[str, int]:
        if not self.is_header(header):
            found = excerpt(list(header))
            raise InputError(f"{where}: expected {self.expected()}, but found {found}. {_ADVICE}")
        places, spares = {}, {}
        for field in self.names:
            candidates = self.candidates(field, header)
            if not candidates:
                continue
            chosen, *others = (header[index] for index in candidates)
            if doubt := self._doubt(field, chosen, others, header):
                if self._lenient and field not in self.required:
                    continue
                raise InputError(f"{where}: {doubt}")
            places[field] = candidates[0]
            for index in candidates[1:]:
                if name_key(header[index]) == self._spares.get(name_key(chosen)):
                    spares[SPARE + field] = index
                    others.remove(header[index])
            others = [name for name in others if name_key(name) not in self._companions]
            passed_over = others[0] if others and field in (*self.required, self.gold) else None
            if configured := self._configured.get(field):
                passed_over = None if name_key(configured) == name_key(chosen) else configured
            if passed_over:
                warn(f"{where}: the {field} is read from {chosen!r}, not {passed_over!r}.")
        return places | spares

    def _doubt(
        self, field: str, chosen: str, others: list[str], header: Sequence[str]
    ) -> Optional[str]:
        """Why the `chosen` column may not be the field's."""
        if others and name_key(others[0]) == name_key(chosen):
            return f"two columns are named {chosen!r}; rename one."
        if field not in (*self.required, self.gold):
            return None
        if configured := self._configured.get(field):
            if name_key(configured) == name_key(chosen):
                return None
            unknown = [name for name in header if name_key(name) not in self._known]
            for near in get_close_matches(configured, unknown, n=1, cutoff=0.8):
                return f"`columns` names {configured!r}, but the column is called {near!r}."
        is_preferred = name_key(chosen) in (field, name_key(self.names[field][0]))
        for other in others:
            is_inherited = name_key(other) == name_key(self._inherited.get(field, ""))
            if is_inherited or not (is_preferred or name_key(other) in self._companions):
                return f"both {chosen!r} and {other!r} could be the {field}. {_ADVICE}"
        return None

    def candidates(self, field: str, header: Sequence[str]) -> list[int]:
        keys = [name_key(cell) for cell in header]
        wanted = dict.fromkeys(map(name_key, self.names[field]))
        is_numbered = all(key.isdecimal() or not key for key in keys)
        return [
            index
            for name in wanted
            if self._companions.get(name, name) in keys
            and (is_numbered or name not in self._numbers)
            for index, key in enumerate(keys)
            if key == name
        ]
