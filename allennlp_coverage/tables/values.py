"""A cell's or JSON value's meaning as text, a number, a truth value or a category."""

import math
import re
import unicodedata
from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Optional

import numpy

from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.text.spelling import spelling

# pandas writes whole numbers as "1.0" when their column has a gap, and spreadsheets as "1.2E+02".
_NUMBER = re.compile(r"-?[0-9]{1,9}(\.[0-9]*)?(e\+?0?[0-9])?")


class Formatted(str):
    """A workbook's number or date, which a spreadsheet shows as another text than this."""

    cell: str
    number_format: str


def whole_number(value: object) -> Optional[int]:
    """The whole number that a value spells, or None."""
    text = category(value)
    return int(float(text)) if _NUMBER.fullmatch(text) and float(text).is_integer() else None


def truth(value: object, field: str, where: str) -> bool:
    """Whether the `value` of a `field` is true, yes or 1. Their opposites and "" are false."""
    text = category(value)
    if text in ("true", "yes") or whole_number(text) == 1:
        return True
    if text in ("false", "no", "") or whole_number(text) == 0:
        return False
    raise InputError(f"{where}: expected true or false as {field}, but found {excerpt(value)}.")


def category(value: object) -> str:
    """A label, group or split, whatever its case and spacing; empty if there is none."""
    if type(value) is not str:  # NumPy's strings are a subclass.
        value = plain(value)
    return "" if value is None else _tidy(str(value))


@lru_cache(maxsize=1024)
def _tidy(text: str) -> str:
    return " ".join(spelling(text).split())


def sentence(value: object, field: str, where: str) -> str:
    """As `exact_text`, but with the accents composed and without the space around the text."""
    return unicodedata.normalize("NFC", exact_text(value, field, where)).strip()


def exact_text(value: object, field: str, where: str) -> str:
    """
    The `value` of a `field` as text, which is empty if there is none. A number counts as text.
    """
    if isinstance(value, Formatted):
        raise InputError(
            f"{where}: the {field} in the cell {value.cell} is stored as {value}, and its format "
            f"{excerpt(value.number_format)} shows it otherwise. Save the sheet as CSV, which has "
            "each text as it is shown."
        )
    if isinstance(value, str):
        return value
    value = plain(value)
    if value is None:
        return ""
    if isinstance(value, bool) or not isinstance(value, (int, float)):
        raise InputError(
            f"{where}: expected text as the {field}, but found {excerpt(value)}. JSON needs one "
            "object for each row, as pandas writes with orient='records'."
        )
    return str(value)


def identifier(value: object) -> object:
    """An id in JSON's types. A decimal, a UUID, a time or the like becomes an integer or text."""
    value = plain(value)
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, Mapping):
        return {str(key): identifier(each) for key, each in value.items()}
    if isinstance(value, (list, tuple)):
        return list(map(identifier, value))
    if isinstance(value, Decimal) and value.is_finite() and value == value.to_integral_value():
        return int(value)
    return value.hex() if isinstance(value, bytes) else str(value)


def plain(value: object) -> object:
    """The value in Python's types instead of NumPy's. NaN and infinity are None."""
    if isinstance(value, (numpy.ndarray, numpy.generic)):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value
