"""
Splits a chunk of text as one of spaCy's rule-based tokenizers does, from its saved rules alone.

A chunk is what stands between two spaces. An exported model does without spaCy, whose import
takes longer than all its others together, and imports torch.
"""

import re
from collections.abc import Iterator
from typing import Any, Optional

_PATTERNS = ("prefix_search", "suffix_search", "infix_finditer", "token_match", "url_match")


def rules_of(code: str, tokenizer: Any) -> dict[str, Any]:
    """The arguments of `SavedRules` for spaCy's tokenizer of this language, in JSON's types."""
    from spacy.attrs import ORTH

    patterns = {}
    for name in _PATTERNS:
        if method := getattr(tokenizer, name):
            compiled = method.__self__  # spaCy keeps a pattern's bound method, such as `search`.
            patterns[name] = [compiled.pattern, compiled.flags]
    exceptions = {text: [part[ORTH] for part in parts] for text, parts in tokenizer.rules.items()}
    return {"code": code, "patterns": patterns, "exceptions": exceptions}


class SavedRules:
    """
    A language's tokenizer, made from what `rules_of` returns.

    # Parameters

    code : the language's code, such as "en".
    patterns : each regular expression's source and flags, by spaCy's name for it. They are long,
        so each is compiled when a chunk first needs it.
    exceptions : the words of each chunk that has a rule of its own, such as "don't". They are kept
        as `rules`, which is spaCy's name for them.
    """

    def __init__(
        self, code: str, patterns: dict[str, tuple[str, int]], exceptions: dict[str, list[str]]
    ) -> None:
        self.code = code
        self.rules = exceptions
        self._sources = patterns
        self._compiled: dict[str, re.Pattern[str]] = {}
        self._longest_exception = max(map(len, exceptions), default=0)

    def __call__(self, chunk: str) -> list[str]:
        """The words of a chunk, which has no space."""
        if chunk in self.rules:
            return self.rules[chunk]
        return self._rejoined(self._split(chunk, self.rules))

    def _split(self, rest: str, exceptions: dict[str, list[str]]) -> list[str]:
        """Takes marks off both ends until an exception or no mark is left, and splits the rest."""
        prefixes: list[str] = []
        suffixes: list[str] = []
        while rest and rest not in exceptions and not self._matches("token_match", rest):
            prefix_length, suffix_length = self._affix_lengths(rest, exceptions)
            if not (prefix_length or suffix_length):
                break
            suffix_start = len(rest) - suffix_length
            prefixes.append(rest[:prefix_length])
            suffixes.append(rest[suffix_start:])
            rest = rest[prefix_length:suffix_start]
        middle = exceptions.get(rest) or self._split_at_infixes(rest)
        return [word for word in (*prefixes, *middle, *reversed(suffixes)) if word]

    def _affix_lengths(self, text: str, exceptions: dict[str, list[str]]) -> tuple[int, int]:
        """How much to take off each end. If one end alone leaves an exception, the other stays."""
        prefix_length = self._length_found("prefix_search", text)
        if prefix_length and text[prefix_length:] in exceptions:
            return prefix_length, 0
        suffix_length = self._length_found("suffix_search", text[prefix_length:])
        if suffix_length and text[:-suffix_length] in exceptions:
            return 0, suffix_length
        return prefix_length, suffix_length

    def _split_at_infixes(self, text: str) -> Iterator[str]:
        pattern = self._pattern("infix_finditer")
        infixes = [infix for infix in pattern.finditer(text) if infix.start()] if pattern else []
        if not infixes or self._matches("token_match", text) or self._matches("url_match", text):
            yield text
            return
        start = 0
        for infix in infixes:
            yield text[start : infix.start()]
            yield infix[0]
            start = infix.end()
        yield text[start:]

    def _rejoined(self, words: list[str]) -> list[str]:
        """Restores the exceptions that stand within a chunk, which were split like any text."""
        spans = []
        for first in range(len(words)):
            last_end = min(first + self._longest_exception, len(words))
            for end in range(first + 1, last_end + 1):
                if self._is_split_exception(words[first:end]):
                    spans.append(range(first, end))
        # As in spaCy, longer spans go first, and even one that loses blocks those that overlap it.
        taken: set[int] = set()
        chosen = []
        for span in sorted(spans, key=lambda span: (-len(span), span.start)):
            if span[0] not in taken and span[-1] not in taken:
                chosen.append((span.start, span.stop))
            taken.update(span)
        for first, end in sorted(chosen, reverse=True):
            words[first:end] = self.rules["".join(words[first:end])]
        return words

    def _is_split_exception(self, words: list[str]) -> bool:
        """Whether the words are an exception, as the patterns alone would split it."""
        text = "".join(words)
        if text not in self.rules:
            return False
        infixes = self._pattern("infix_finditer")
        has_mark = (
            self._length_found("prefix_search", text) > 0
            or self._length_found("suffix_search", text) > 0
            or (infixes is not None and infixes.search(text) is not None)
        )
        return has_mark and self._split(text, exceptions={}) == words

    def _length_found(self, name: str, text: str) -> int:
        """The length of the named pattern's first match in the text, or 0."""
        pattern = self._pattern(name)
        match = pattern.search(text) if pattern else None
        return len(match[0]) if match else 0

    def _matches(self, name: str, text: str) -> bool:
        pattern = self._pattern(name)
        return pattern is not None and pattern.match(text) is not None

    def _pattern(self, name: str) -> Optional[re.Pattern[str]]:
        if name in self._sources and name not in self._compiled:
            self._compiled[name] = re.compile(*self._sources[name])
        return self._compiled.get(name)
