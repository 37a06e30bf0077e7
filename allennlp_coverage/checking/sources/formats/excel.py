"""The visible sheets of a workbook, with each number in the unit that its format shows."""

import datetime
import warnings
from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Decimal, localcontext
from itertools import product
from pathlib import Path
from typing import Any, Optional

import openpyxl
import regex
from openpyxl.utils.escape import unescape

from allennlp_coverage.checking.sources.formats.writing import escaped, markdown_table, written_cell
from allennlp_coverage.checking.sources.merged_cells import Grid, Merged, check_places
from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.tables.workbooks import NO_VALUE

_SECTION = regex.compile(r'(?:"[^"]*"|\\.|[^;])+')
# A number format's literal text, its marks for padding and colour, and its digits.
_PART = regex.compile(
    r'"(?P<text>[^"]*)"|\\(?P<text>.)|\[\$(?P<text>[^\]-]*)[^\]]*\]|[_*].|\[[^\]]*\]'
    r"|(?P<digits>(?i:general)|\.?[#0?][#0?,.]*)|(?P<text>.)"
)
_EMPTY = Merged(written_cell(""))


def excel_markdown(file: Path, name: Optional[str]) -> str:
    """Of the sheet with this name, or of all. Each of several has its name as a heading."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They are about styles.
        book = openpyxl.load_workbook(file, data_only=True, rich_text=True)
        formulas = openpyxl.load_workbook(file)
    if name is None:
        sheets = [each for each in book.worksheets if each.sheet_state == "visible"]
    elif not (sheets := [each for each in book.worksheets if each.title.lower() == name.lower()]):
        raise InputError(f"the workbook's sheets are {excerpt(book.sheetnames, 1000)}.")
    tables = {each.title: markdown_table(_grid(each, formulas[each.title])) for each in sheets}
    tables = {title: table for title, table in tables.items() if table}
    if len(tables) < 2:
        return "".join(tables.values())
    return "\n\n".join(f"# {escaped(title)}\n\n{table}" for title, table in tables.items())


def _grid(sheet: Any, formulas: Any) -> Grid:
    places: dict[tuple[int, int], Merged] = {}
    # `iter_rows` would make every cell up to the last one that merely has a style.
    for place, cell in sheet._cells.items():
        if cell.value is None and cell.data_type == "n" and formulas.cell(*place).data_type == "f":
            raise InputError(f"the cell {sheet.title}!{cell.coordinate} holds {NO_VALUE}")
        if cell.value is not None and not cell.font.strike:
            places[place] = Merged(written_cell(escaped(_shown(cell))))
    for area in sheet.merged_cells.ranges:
        if first := places.get((area.min_row, area.min_col)):
            merged = Merged(first.cell, area.size["rows"], area.size["columns"])
            check_places(len(places) + merged.rows * merged.columns)
            spanned = range(area.min_row, area.max_row + 1), range(area.min_col, area.max_col + 1)
            places.update(dict.fromkeys(product(*spanned), merged))
    # One empty row is kept of each gap, since it may divide two tables.
    filled = {row for row, _ in places}
    rows = sorted(filled | {row + 1 for row in filled})[:-1]
    columns = sorted({column for _, column in places})
    check_places(len(rows) * len(columns))
    return [[places.get((row, column), _EMPTY) for column in columns] for row in rows]


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, list):
        return unescape("".join(_runs(value)))
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, (int, float)):
        return _number(value, cell.number_format or "General")
    if isinstance(value, datetime.datetime) and "d" not in cell.number_format.lower():
        return f"{value:%Y-%m}" if "m" in cell.number_format.lower() else f"{value:%Y}"
    if isinstance(value, (datetime.datetime, datetime.time)):
        return str(value).removesuffix(" 00:00:00").removesuffix(":00")
    return unescape(str(value))


def _runs(rich_text: list[Any]) -> Iterator[str]:
    for run in rich_text:
        if isinstance(run, str):
            yield run
        elif not run.font.strike:
            is_raised = run.font.vertAlign == "superscript" and run.text[:1].isdigit()
            yield f"^{run.text}" if is_raised else run.text


def _number(value: float, style: str) -> str:
    """A fraction, a power of ten and the like are given as the plain number."""
    number = Decimal(f"{value:.15g}")
    parts = list(_PART.finditer((_SECTION.findall(style) or ["General"])[0]))
    digits = [part["digits"] for part in parts if part["digits"]]
    if len(digits) != 1 or regex.search(r"\[[<>=]", style):
        return f"{number:f}"
    if any(part[0] == "%" for part in parts):
        number = number.scaleb(2)
    written = _digits(abs(number), digits[0])
    text = "".join(written if part["digits"] else part["text"] or "" for part in parts)
    return f"-{text.strip()}" if number < 0 else text.strip()


def _digits(number: Decimal, pattern: str) -> str:
    """Each comma at the pattern's end divides by a thousand."""
    if pattern.lower() == "general":
        return f"{number:f}"
    number = number.scaleb(-3 * (len(pattern) - len(pattern.rstrip(","))))
    whole, _, decimals = pattern.rstrip(",").partition(".")
    with localcontext() as context:
        context.rounding = ROUND_HALF_UP
        text = f"{number:{',' * (',' in whole)}.{len(decimals)}f}"
    return text if decimals else text.zfill(whole.count("0"))
