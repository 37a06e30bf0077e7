"""
Splits a chunk as a rule-based tokenizer of spaCy's does, from its rules alone.

Importing spaCy takes longer than all else that an exported model needs, and imports torch.
"""

import re
from collections.abc import Iterator
from typing import Any, Optional

_PATTERNS = ("prefix_search", "suffix_search", "infix_finditer", "token_match", "url_match")


def rules_of(code: str, tokenizer: Any) -> dict[str, Any]:
    """What `SavedRules` takes, as JSON's types."""
    from spacy.attrs import ORTH

    methods = {name: getattr(tokenizer, name) for name in _PATTERNS}
    return {
        "code": code,
        "patterns": {
            name: [method.__self__.pattern, method.__self__.flags]
            for name, method in methods.items()
            if method
        },
        "exceptions": {
            text: [part[ORTH] for part in parts] for text, parts in tokenizer.rules.items()
        },
    }


class SavedRules:
    """The patterns are long, so each is compiled when a chunk first needs it."""

    def __init__(
        self, code: str, patterns: dict[str, tuple[str, int]], exceptions: dict[str, list[str]]
    ) -> None:
        self.code, self.rules, self._sources = code, exceptions, patterns
        self._compiled: dict[str, re.Pattern[str]] = {}
        self._longest = max(map(len, exceptions), default=0)

    def __call__(self, chunk: str) -> list[str]:
        """`chunk` has no space."""
        if chunk in self.rules:
            return self.rules[chunk]
        return self._rejoined(self._split(chunk, self.rules))

    def _split(self, rest: str, exceptions: dict[str, list[str]]) -> list[str]:
        """Takes marks off both ends until an exception or no mark is left, and splits the rest."""
        before: list[str] = []
        after: list[str] = []
        while rest and rest not in exceptions and not self._matches("token_match", rest):
            start = self._affix("prefix_search", rest)
            end = (
                0
                if start and rest[start:] in exceptions
                else self._affix("suffix_search", rest[start:])
            )
            if end and rest[:-end] in exceptions:
                start = 0
            if not (start or end):
                break
            before.append(rest[:start])
            after.append(rest[len(rest) - end :])
            rest = rest[start : len(rest) - end]
        return [
            *filter(None, [*before, *(exceptions.get(rest) or self._inner(rest)), *after[::-1]])
        ]

    def _inner(self, text: str) -> Iterator[str]:
        start, infixes = 0, self._pattern("infix_finditer")
        found = [each for each in infixes.finditer(text) if each.start()] if infixes else []
        if found and not (self._matches("token_match", text) or self._matches("url_match", text)):
            for each in found:
                yield from (text[start : each.start()], each[0])
                start = each.end()
        yield text[start:]

    def _rejoined(self, words: list[str]) -> list[str]:
        """An exception within a chunk has been split like any text. The longest ones are mended."""
        spans = []
        for first in range(len(words)):
            for end in range(first + 1, min(first + self._longest, len(words)) + 1):
                if self._is_split_exception(words[first:end]):
                    spans.append((first, end))
        taken: set[int] = set()
        chosen = []
        for first, end in sorted(spans, key=lambda span: (span[0] - span[1], span[0])):
            if taken.isdisjoint((first, end - 1)):
                chosen.append((first, end))
            taken.update(range(first, end))
        for first, end in sorted(chosen, reverse=True):
            words[first:end] = self.rules["".join(words[first:end])]
        return words

    def _is_split_exception(self, words: list[str]) -> bool:
        if (text := "".join(words)) not in self.rules:
            return False
        infixes = self._pattern("infix_finditer")
        has_mark = self._affix("prefix_search", text) or self._affix("suffix_search", text)
        return (
            bool(has_mark or (infixes and infixes.search(text))) and self._split(text, {}) == words
        )

    def _affix(self, name: str, text: str) -> int:
        found = (pattern := self._pattern(name)) and pattern.search(text)
        return len(found[0]) if found else 0

    def _matches(self, name: str, text: str) -> bool:
        return bool((pattern := self._pattern(name)) and pattern.match(text))

    def _pattern(self, name: str) -> Optional[re.Pattern[str]]:
        if name in self._sources and name not in self._compiled:
            self._compiled[name] = re.compile(*self._sources[name])
        return self._compiled.get(name)
