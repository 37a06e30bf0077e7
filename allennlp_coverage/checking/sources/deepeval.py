"""How DeepEval writes a row's passages: joined by bars, and each with a mark if it has a name."""

from itertools import pairwise

import regex

from allennlp_coverage.common.errors import InputError, excerpt

# The `name_key` of the column in which it does so.
COLUMN = "retrievalcontext"

_MARK = "deepeval_source="
_NAMED = regex.compile(rf"(?s){_MARK}(?P<name>.*?),deepeval_context=(?P<text>.*)")
# DeepEval puts no spaces around its bars, and a passage has them around its own.
_BAR = regex.compile(r"(?<![ \t])\||\|(?![ \t])")
# The line below the header of a table in Markdown, and any line of such a table.
_TABLE_RULE = regex.compile(r"\| ?:?-+:? ?\||-{3} ?\||\| ?:?-{3}")
_TABLE_LINE = regex.compile(r"(?m)^[ \t]*\|.*\|[ \t\r]*$")


def named(passage: str) -> tuple[str, str]:
    """A passage's name, which may be empty, and its text."""
    found = _NAMED.fullmatch(passage)
    return (found["name"], found["text"]) if found else ("", passage)


def passages(cell: str, where: str) -> list[str]:
    """The passages in a cell. DeepEval escapes no bar, so a bar that is ambiguous is refused."""
    divided = []
    for part in regex.split(rf"\|(?={_MARK})", cell):
        name, text = named(part)
        if _TABLE_RULE.search(text):
            # Its bars are those of a table, unless that is joined to another passage.
            pieces = [part]
            outside_tables = _TABLE_LINE.sub("", text)
            is_ambiguous = bool(_BAR.search(outside_tables)) or _joins_tables(text)
        else:
            # What follows a bar in a named passage may be its rest, or a passage without a name.
            pieces = _BAR.split(part)
            is_ambiguous = bool(name) and len(pieces) > 1
        if is_ambiguous:
            raise InputError(
                f"{where}: a bar in {excerpt(text)} may divide two passages or belong to one. Give "
                "the passages as a list, as DeepEval does in a file of the type `json`."
            )
        divided += pieces
    return divided


def _joins_tables(text: str) -> bool:
    """Whether a table's line has more or fewer bars than the next, as where two tables meet."""
    bars = [line.count("|") if _TABLE_LINE.match(line) else 0 for line in text.split("\n")]
    return any(above and below and above != below for above, below in pairwise(bars))
