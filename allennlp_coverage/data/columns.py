"""Finds the columns that a reader needs among the names that a file uses."""

import logging
import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import Optional

from allennlp.common.checks import ConfigurationError

from allennlp_coverage.data.errors import InputError, excerpt
from allennlp_coverage.data.spelling import spelling

logger = logging.getLogger(__name__)


@lru_cache(maxsize=1024)
def name_key(name: str) -> str:
    """What is left of a name without its case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_-]+", "", spelling(name))


class Columns:
    """
    # Parameters

    usual : for each field, the names that its column may have, the preferred one first.
    configured : a user's own name for some fields. The usual names still serve where a file
        lacks it, so that a model trained on any file reads the public test sets.
    required : the fields that every file must have.
    decisive : the fields for which a choice between two columns deserves a warning.
    """

    def __init__(
        self,
        usual: Mapping[str, Sequence[str]],
        configured: Mapping[str, str],
        required: Collection[str],
        decisive: Collection[str],
    ) -> None:
        if unknown := sorted(configured.keys() - usual.keys()):
            raise ConfigurationError(
                f"columns has the key {unknown[0]!r}; its keys are {', '.join(usual)}."
            )
        taken = set(map(name_key, configured.values()))
        self.names = {
            field: [name for name in names if name_key(name) not in taken]
            for field, names in usual.items()
        }
        for field, name in configured.items():
            self.names[field].insert(0, name)
        self._configured = configured
        self._required = required
        self._decisive = decisive
        self._located: dict[tuple[str, ...], dict[str, int]] = {}

    def is_header(self, cells: Sequence[str]) -> bool:
        return all(self.has(field, cells) for field in self._required)

    def has(self, field: str, header: Sequence[str]) -> bool:
        return bool(self._candidates(field, header))

    def expected(self, field: Optional[str] = None) -> str:
        """For messages: the names of one field, or of all the required ones."""
        return " and ".join(
            f"the {each} ({', '.join(self.names[each])})"
            for each in ([field] if field else self._required)
        )

    def locate(self, header: Sequence[str], where: str) -> dict[str, int]:
        """The place in `header` of each field that it has."""
        header = tuple(header)
        if header not in self._located:
            self._located[header] = self._locate(header, where)
        return self._located[header]

    def _locate(self, header: Sequence[str], where: str) -> dict[str, int]:
        if not self.is_header(header):
            raise InputError(
                f"{where}: expected {self.expected()}, but found {excerpt(list(header))}. "
                "The reader's `columns` option sets other names."
            )
        places = {}
        for field in self.names:
            candidates = self._candidates(field, header)
            if not candidates:
                continue
            places[field] = candidates[0]
            chosen, *others = (header[index] for index in candidates)
            if others and name_key(others[0]) == name_key(chosen):
                raise InputError(f"{where}: two columns are named {chosen!r}; rename one.")
            passed_over = others[0] if others and field in self._decisive else None
            if configured := self._configured.get(field):
                passed_over = None if name_key(configured) == name_key(chosen) else configured
            if passed_over:
                logger.warning(
                    "%s: the %s is read from %r, not %r. The `columns` option chooses its column.",
                    *(where, field, chosen, passed_over),
                )
        return places

    def _candidates(self, field: str, header: Sequence[str]) -> list[int]:
        keys = [name_key(cell) for cell in header]
        wanted = dict.fromkeys(map(name_key, self.names[field]))
        return [index for name in wanted for index, key in enumerate(keys) if key == name]
