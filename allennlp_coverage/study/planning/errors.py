"""Errors that say which part of a study is at fault."""

import traceback
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from allennlp.common.checks import ConfigurationError


@contextmanager
def concerning(what: str) -> Iterator[None]:
    """Users' configs and classes can fail in any way. The error then says whose fault it is."""
    try:
        yield
    except Exception as error:
        kind = "" if isinstance(error, ConfigurationError) else f"{type(error).__name__}: "
        last = traceback.extract_tb(error.__traceback__)[-1]
        cause = str(error).strip() or f"{last.line} ({last.filename}, line {last.lineno})"
        raise ConfigurationError(f"{what}: {kind}{cause}") from error


def check_distinct(names: Iterable[object], what: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ConfigurationError(f"{count} {what} are named {name!r}.")


def check_among(values: Iterable[object], choices: Iterable[object], what: str) -> None:
    for value in values:
        if value not in choices:
            raise ConfigurationError(f"{what} must be one of {list(choices)}, not {value!r}.")
