"""A cell's or JSON value's meaning as a sentence or as the name of a category."""

import math
import unicodedata
from typing import Any

from allennlp_coverage.data.errors import InputError, excerpt
from allennlp_coverage.data.spelling import spelling


def category(value: Any) -> str:
    """A label, group or split, whatever its case and spacing; empty if there is none."""
    return "" if _is_missing(value) else " ".join(spelling(str(value)).split())


def sentence(value: Any, field: str, where: str) -> str:
    """The text, empty if there is none. A number is text like any other."""
    if _is_missing(value):
        return ""
    if isinstance(value, bool) or not isinstance(value, (str, int, float)):
        raise InputError(
            f"{where}: expected text as the {field}, but found {excerpt(value)}. JSON needs one "
            "object for each row, as pandas writes with orient='records'."
        )
    return unicodedata.normalize("NFC", str(value)).strip()


def _is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))
