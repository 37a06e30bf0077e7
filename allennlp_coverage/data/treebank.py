"""Penn Treebank tokens as ordinary text."""

import re
from collections.abc import Sequence

_PLAIN = {
    "-LRB-": "(",
    "-RRB-": ")",
    "-LSB-": "[",
    "-RSB-": "]",
    "-LCB-": "{",
    "-RCB-": "}",
    "``": '"',
    "''": '"',
    "`": "'",
}
_JOINS_NEXT = re.compile(r"-L[RSC]B-|``?|[(\[{#]|[A-Z]{0,2}[$£€]")
_JOINS_PREVIOUS = re.compile(
    r"-R[RSC]B-|''?|[)\]},.;:?!%]|n['\u2019]t|['\u2019](s|d|m|re|ve|ll)", re.IGNORECASE
)


def detokenize(tokens: Sequence[str]) -> tuple[str, list[tuple[int, int]]]:
    """
    The text, and where each token starts and ends in it.

    A space depends on its two neighbours alone, so an answer's text is always a slice of its
    sentence's. NLTK's detokeniser neither promises that nor gives offsets.
    """
    text, offsets = "", []
    for index, token in enumerate(tokens):
        if index and not (
            _JOINS_NEXT.fullmatch(tokens[index - 1]) or _JOINS_PREVIOUS.fullmatch(token)
        ):
            text += " "
        start = len(text)
        text += _PLAIN.get(token.upper(), re.sub(r"\\([/*])", r"\1", token))
        offsets.append((start, len(text)))
    return text, offsets
