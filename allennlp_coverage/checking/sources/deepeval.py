"""How DeepEval writes a row's passages: joined by bars, and each with a mark if it has a name."""

from itertools import pairwise

import regex

from allennlp_coverage.common.errors import InputError, excerpt

COLUMN = "retrievalcontext"

_MARK = "deepeval_source="
_NAMED = regex.compile(rf"(?s){_MARK}(?P<name>.*?),deepeval_context=(?P<text>.*)")
# DeepEval puts no spaces around its bars, and a passage has them around its own.
_BAR = regex.compile(r"(?<![ \t])\||\|(?![ \t])")
_TABLE_RULE = regex.compile(r"\| ?:?-+:? ?\||-{3} ?\||\| ?:?-{3}")
_TABLE_LINE = regex.compile(r"(?m)^[ \t]*\|.*\|[ \t\r]*$")


def named(passage: str) -> tuple[str, str]:
    """Its name, which may be empty, and its text."""
    found = _NAMED.fullmatch(passage)
    return (found["name"], found["text"]) if found else ("", passage)


def passages(cell: str, where: str) -> list[str]:
    """It escapes no bar, so one that could be a passage's own is refused."""
    found = []
    for part in regex.split(rf"\|(?={_MARK})", cell):
        name, text = named(part)
        if _TABLE_RULE.search(text):
            is_clear = not _BAR.search(_TABLE_LINE.sub("", text)) and _has_even_tables(text)
            own = [part]
        else:
            own = _BAR.split(part)
            is_clear = not (name and own[1:])
        if not is_clear:
            raise InputError(
                f"{where}: a bar in {excerpt(text)} may divide two passages or belong to one. Give "
                "the passages as a list, as DeepEval does in a file of the type `json`."
            )
        found += own
    return found


def _has_even_tables(text: str) -> bool:
    """Whether lines that follow each other have as many bars, so that none joins two tables."""
    counts = [line.count("|") if _TABLE_LINE.match(line) else 0 for line in text.split("\n")]
    return all(a == b or not (a and b) for a, b in pairwise(counts))
