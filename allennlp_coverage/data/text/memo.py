"""A cache for functions that run once for every word of a data set."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


class Memo(dict[str, T]):
    """`memo[text]` is `function(text)`. It starts afresh when full, to keep no order of use."""

    def __init__(self, function: Callable[[str], T], size: int) -> None:
        self._function, self._size = function, size

    def __missing__(self, text: str) -> T:
        if len(self) >= self._size:
            self.clear()
        value = self[text] = self._function(text)
        return value
