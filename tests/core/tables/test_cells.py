"""A cell is read as its author saw it, or is refused by name."""

from datetime import date, datetime

import openpyxl
import pytest

from allennlp_coverage.common.errors import InputError
from tests.core.reading import questions, read


def sheet(folder, column, value, style):
    book, row = openpyxl.Workbook(), {"context": "a", "question": "b", "answer": "a", "id": 1}
    book.active.append(list(row))
    book.active.append(list((row | {column: value}).values()))
    book.active.cell(2, list(row).index(column) + 1).number_format = style
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


@pytest.mark.parametrize(
    ("column", "value", "style", "cell"),
    [
        ("answer", datetime(2016, 2, 7), "mmmm d, yyyy", "C2"),
        ("answer", 0.45, "0%", "C2"),
        ("answer", 1200, '"$"#,##0', "C2"),
        ("answer", 2.5, "0", "C2"),
        ("context", 1.5, "0.00", "A2"),
        ("id", date(2016, 2, 7), "d-mmm", "D2"),
    ],
)
def test_a_text_that_a_format_disguises_is_refused(column, value, style, cell, tmp_path):
    with pytest.raises(InputError, match=f"the cell {cell} .* Save the sheet as CSV"):
        questions(sheet(tmp_path, column, value, style))


@pytest.mark.parametrize(
    ("value", "style", "shown"),
    [
        (42, "00000", "00042"),
        (0.1 + 0.2, "General", "0.3"),
        (1200, "0", "1200"),
        (True, "@", "TRUE"),
    ],
)
def test_a_plain_number_is_read_as_it_is_shown(value, style, shown, tmp_path):
    assert questions(sheet(tmp_path, "answer", value, style))[0].golds == [shown]
    assert questions(sheet(tmp_path, "id", value, style))[0].id == shown


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("sentence1,context,hypothesis,label\na,b,c,e\n", {}, "both 'sentence1' and 'context'"),
        (
            "premise,hypothesis,label,my_labels\na,b,e,n\n",
            {"columns": {"label": "my_lables"}},
            "the column is called 'my_labels'",
        ),
        (
            "label,premise,hypothesis,\ne,a,It costs 1,000\n",
            {},
            "may be the rest of the hypothesis",
        ),
    ],
    ids=range(3),
)
def test_a_column_in_doubt_is_not_guessed(content, options, cause, write):
    with pytest.raises(InputError, match=cause):
        read(write(content), **options)


def test_the_option_settles_it(write):
    path = write("sentence1,context,hypothesis,label\na,b,c,e\n")
    assert read(path, columns={"premise": "context"})[0][0] == "b"
