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

# A number format has up to four sections, with semicolons between them. Only the first is used.
_SECTION = regex.compile(r'(?:"[^"]*"|\\.|[^;])+')
# A number format's literal text, its marks for padding and colour, and its digits.
_PART = regex.compile(
    r'"(?P<text>[^"]*)"|\\(?P<text>.)|\[\$(?P<text>[^\]-]*)[^\]]*\]|[_*].|\[[^\]]*\]'
    r"|(?P<digits>(?i:general)|\.?[#0?][#0?,.]*)|(?P<text>.)"
)
_EMPTY = Merged(written_cell(""))


def excel_markdown(file: Path, name: Optional[str]) -> str:
    """The named sheet as Markdown, or all visible ones. Each of several has a heading."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They are about styles.
        book = openpyxl.load_workbook(file, data_only=True, rich_text=True)
        formulas = openpyxl.load_workbook(file)
    if name is None:
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    else:
        sheets = [sheet for sheet in book.worksheets if sheet.title.lower() == name.lower()]
        if not sheets:
            raise InputError(f"the workbook's sheets are {excerpt(book.sheetnames, 1000)}.")
    tables = {sheet.title: markdown_table(_grid(sheet, formulas[sheet.title])) for sheet in sheets}
    tables = {title: table for title, table in tables.items() if table}
    if len(tables) < 2:
        return "".join(tables.values())
    return "\n\n".join(f"# {escaped(title)}\n\n{table}" for title, table in tables.items())


def _grid(sheet: Any, formulas: Any) -> Grid:
    """The sheet's filled cells. `formulas` is the same sheet with formulas in place of values."""
    places: dict[tuple[int, int], Merged] = {}
    # `iter_rows` would make every cell up to the last one that merely has a style.
    for place, cell in sheet._cells.items():
        lacks_value = cell.value is None and cell.data_type == "n"
        if lacks_value and formulas.cell(*place).data_type == "f":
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
    last = max(filled, default=0)
    rows = sorted(filled | {row + 1 for row in filled if row != last})
    columns = sorted({column for _, column in places})
    check_places(len(rows) * len(columns))
    return [[places.get((row, column), _EMPTY) for column in columns] for row in rows]


def _shown(cell: Any) -> str:
    """A cell's value as text. Dates are written year first, whatever their format."""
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
    """The texts of a cell that has several styles, without what is struck out."""
    for run in rich_text:
        if isinstance(run, str):
            yield run
        elif not run.font.strike:
            is_raised = run.font.vertAlign == "superscript" and run.text[:1].isdigit()
            yield f"^{run.text}" if is_raised else run.text


def _number(value: float, style: str) -> str:
    """
    The number as the format `style` shows it.

    If that shows a fraction or a power of ten, or has a condition, the plain number is given.
    """
    number = Decimal(f"{value:.15g}")
    section = _SECTION.search(style)
    parts = list(_PART.finditer(section.group() if section else "General"))
    digits = [part["digits"] for part in parts if part["digits"]]
    has_condition = regex.search(r"\[[<>=]", style)
    if len(digits) != 1 or has_condition:
        return f"{number:f}"
    if any(part[0] == "%" for part in parts):
        number = number.scaleb(2)
    written = _digits(abs(number), digits[0])
    texts = [written if part["digits"] else part["text"] for part in parts]
    text = "".join(filter(None, texts)).strip()
    return f"-{text}" if number < 0 else text


def _digits(number: Decimal, pattern: str) -> str:
    """The number's digits by a pattern such as `#,##0.00`."""
    if pattern.lower() == "general":
        return f"{number:f}"
    # Each comma at the pattern's end divides by a thousand.
    unscaled = pattern.rstrip(",")
    num_commas = len(pattern) - len(unscaled)
    number = number.scaleb(-3 * num_commas)
    whole, _, decimals = unscaled.partition(".")
    grouping = "," if "," in whole else ""
    with localcontext() as context:
        context.rounding = ROUND_HALF_UP
        text = f"{number:{grouping}.{len(decimals)}f}"
    return text if decimals else text.zfill(whole.count("0"))
