"""Finds the columns that a reader needs among the names that a file uses."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Optional, Union

from allennlp_coverage.common.errors import ConfigurationError
from allennlp_coverage.common.notices import warn
from allennlp_coverage.data.formats.errors import InputError, excerpt
from allennlp_coverage.data.text.spelling import spelling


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
        header. The usual names still serve where a file lacks it,
        so that a model trained on any file reads the public test sets.
    lenient : pass over a field that is not required, if two columns have its name.
    companions : names too common to count alone, each with the name that must stand beside it.
    """

    def __init__(
        self,
        usual: Mapping[str, Sequence[str]],
        configured: Mapping[str, Union[int, str]],
        lenient: bool,
        companions: Optional[Mapping[str, str]] = None,
    ) -> None:
        if unknown := sorted(configured.keys() - usual.keys()):
            raise ConfigurationError(
                f"columns has the key {unknown[0]!r}; its keys are {', '.join(usual)}."
            )
        self._required, self.gold = list(usual)[:2], list(usual)[2]
        self.positions = {field: at for field, at in configured.items() if isinstance(at, int)}
        self._check_positions(configured)
        # A table without a header gets the header 0, 1, and so on, as in pandas.
        configured = {field: str(name) for field, name in configured.items()}
        self._numbers = set(map(str, self.positions.values()))
        taken = set(map(name_key, configured.values()))
        self.names = {
            field: [name for name in names if name_key(name) not in taken]
            for field, names in usual.items()
        }
        for field, name in configured.items():
            self.names[field].insert(0, name)
        self._configured, self._lenient = configured, lenient
        self._companions = {k: v for k, v in (companions or {}).items() if k not in taken}
        self._known = {name_key(name) for names in self.names.values() for name in names}
        # With room for spaces around it.
        self._longest = 8 + max(len(name) for names in self.names.values() for name in names)
        self._located: dict[tuple[str, ...], dict[str, int]] = {}

    def _check_positions(self, configured: Mapping[str, object]) -> None:
        places = list(self.positions.values())
        is_whole = self.positions.keys() == configured.keys() >= set(self._required)
        if places and not (is_whole and min(places) >= 0 and len(set(places)) == len(places)):
            raise ConfigurationError(
                f"columns must have names alone, or different positions from 0 that include the "
                f"{' and the '.join(self._required)}, not {dict(configured)}."
            )

    @staticmethod
    def numbered(width: int) -> list[str]:
        return list(map(str, range(width)))

    def is_header(self, cells: Sequence[str]) -> bool:
        return all(self.candidates(field, cells) for field in self._required)

    def repeats_header(self, cells: Sequence[str], places: dict[str, int], where: str) -> bool:
        """Whether a row is the header of a file that was joined on. Its order must be the same."""
        names = (cells[index] for index in places.values())
        if (
            self.positions
            and self.gold in places
            and name_key(cells[places[self.gold]][:100]) == self.gold
        ):
            return True
        for name in names:
            if len(name) > self._longest or name_key(name) not in self._known:
                return False
        if self.is_header(cells) and self.locate(cells, where) != places:
            raise InputError(f"{where}: a second header, whose columns stand in another order.")
        return self.is_header(cells)

    def expected(self, field: Optional[str] = None) -> str:
        """For messages: the names of one field, or of all the required ones."""
        fields = [field] if field else self._required
        return " and ".join(f"the {each} ({', '.join(self.names[each])})" for each in fields)

    def locate(self, header: Sequence[str], where: str) -> dict[str, int]:
        """The place in `header` of each field that it has."""
        header = tuple(header)
        if header not in self._located:
            self._located[header] = self._locate(header, where)
        return self._located[header]

    def _locate(self, header: Sequence[str], where: str) -> dict[str, int]:
        advice = "The reader's `columns` option sets other names, or positions."
        if not self.is_header(header):
            found = excerpt(list(header))
            raise InputError(f"{where}: expected {self.expected()}, but found {found}. {advice}")
        places = {}
        for field in self.names:
            if not (candidates := self.candidates(field, header)):
                continue
            chosen, *others = (header[index] for index in candidates)
            if others and name_key(others[0]) == name_key(chosen):
                if self._lenient and field not in self._required:
                    continue
                raise InputError(f"{where}: two columns are named {chosen!r}; rename one.")
            places[field] = candidates[0]
            others = [name for name in others if name_key(name) not in self._companions]
            passed_over = others[0] if others and field in (*self._required, self.gold) else None
            if configured := self._configured.get(field):
                passed_over = None if name_key(configured) == name_key(chosen) else configured
            if passed_over:
                warn(f"{where}: the {field} is read from {chosen!r}, not {passed_over!r}. {advice}")
        return places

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
