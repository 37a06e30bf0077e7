"""Claims about tables whose wrong values all stand in the table, but in another row or column."""

import json
import random
import re
from typing import NamedTuple, Optional

from allennlp_coverage.checking.scorers.trained.targets import CONTRADICTION, QUESTION
from checkers.answers import FACT, Row

_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_FEWEST_ROWS, _MOST_ROWS = 2, 4
_FEWEST_COLUMNS, _MOST_COLUMNS = 3, 4
_CLAIMS = 4
_LONGEST_CELL = 24
# A question, which may be empty, and its answer.
_LOOKUPS = (
    ("", "The {column} of {name} is {value}."),
    ("", "For {name}, the {column} was {value}."),
    ("", "{name} has {value} as its {column}."),
    ("", "{value} is listed as the {column} for {key} {name}."),
    ("", "{name}'s {column} comes to {value}."),
    ("", "- {name}: {column} {value}"),
    ("", "With {name} as the {key}, you get a {column} of {value}."),
    ("What is the {column} of {name}?", "{value}."),
    ("Do you have the {column} for {name}?", "Sure, it's {value}."),
)
# Each comes with its words for more and for less.
_COMPARISONS = (
    ("{name} has a {value} {column} than {other}.", "higher", "lower"),
    ("The {column} of {name} is {value} that of {other}.", "above", "below"),
    ("Compared with {other}, {name} has {value} {column}.", "more", "less"),
)


class _Claim(NamedTuple):
    question: str
    # The text before its value, the value, and the text after it.
    parts: tuple[str, str, str]
    is_wrong: bool


def looked_up(source: str, draw: random.Random) -> Optional[Row]:
    """
    A row with claims about a few rows and columns of `source`, which is a table of TabFact.

    The result is None unless enough columns have cells that all differ.
    """
    header, *rows = (line.split(" | ") for line in source.splitlines()[1:])
    rows = draw.sample(rows, min(draw.randint(_FEWEST_ROWS, _MOST_ROWS), len(rows)))
    if len(rows) < _FEWEST_ROWS or any(len(row) != len(header) for row in rows):
        return None
    usable = [column for column in zip(header, *rows, strict=True) if _is_usable(column)]
    named = [column for column in usable if all(cell[0].isalpha() for cell in column)]
    if len(usable) < _FEWEST_COLUMNS or not named:
        return None
    others = [column for column in usable if column != named[0]]
    num_others = min(draw.randint(_FEWEST_COLUMNS, _MOST_COLUMNS) - 1, len(others))
    columns = [named[0], *draw.sample(others, num_others)]
    keys = [column[0] for column in columns]
    cells = zip(*(column[1:] for column in columns), strict=True)
    records = [dict(zip(keys, map(str.title, row), strict=True)) for row in cells]
    claims = [_claim(records, draw) for _ in range(_CLAIMS)]
    return _row(claims) | {"source": json.dumps(records, ensure_ascii=False)}


def _is_usable(column: tuple[str, ...]) -> bool:
    is_plain = all(re.fullmatch(r"\w[\w .,-]*", cell) for cell in column)
    return is_plain and len(set(column)) == len(column) and max(map(len, column)) <= _LONGEST_CELL


def _claim(records: list[dict[str, str]], draw: random.Random) -> _Claim:
    """A claim that looks up a value or compares two. A wrong value comes from a cell nearby."""
    own, other = draw.sample(records, 2)
    is_wrong = draw.random() < 0.45
    key, *columns = own
    column, second = draw.sample(columns, 2)
    words = {"key": key, "column": column, "name": own[key], "other": other[key]}
    if _NUMBER.fullmatch(own[column]) and _NUMBER.fullmatch(other[column]) and draw.random() < 0.4:
        question = ""
        answer, more, less = draw.choice(_COMPARISONS)
        true, false = (more, less) if float(own[column]) > float(other[column]) else (less, more)
    else:
        question, answer = draw.choice(_LOOKUPS)
        true, false = own[column], other[column]
        is_alike = own[second][0].isdigit() == true[0].isdigit() and own[second] != true
        if is_alike and draw.random() < 0.5:
            false = own[second]
    before, after = (each.format(**words) for each in answer.split("{value}"))
    return _Claim(question.format(**words), (before, false if is_wrong else true, after), is_wrong)


def _row(claims: list[_Claim]) -> Row:
    """
    The claims as one labelled text.

    Those without a question come first, so that none seems to answer another's question.
    """
    text, spans, parts = "", [], []
    for question, (before, value, after), is_wrong in sorted(claims, key=lambda c: c.question):
        if question:
            parts.append([len(text), len(text) + len(question), QUESTION])
            text += f"{question}\n\n"
        if is_wrong:
            spans.append([len(text + before), len(text + before + value)])
            parts.append([*spans[-1], CONTRADICTION])
        parts.append([len(text), len(text + before + value + after), FACT])
        text += f"{before}{value}{after}\n\n"
    label = "unsupported" if spans else "supported"
    return {"text": text.rstrip(), "label": label, "spans": spans, "parts": parts}
