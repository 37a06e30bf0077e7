"""A cell is read as its author saw it, or is refused by name."""

import json
from datetime import date, datetime
from decimal import Decimal
from uuid import UUID

import openpyxl
import pyarrow.parquet
import pytest

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.data.readers import NliReader, QaReader
from allennlp_coverage.data.vector_table import read_vectors
from allennlp_coverage.training.preparation import prepared
from tests.data.reading import read
from tests.helpers import esim_config, predict


def sheet(column, value, style):
    book, row = openpyxl.Workbook(), {"context": "a", "question": "b", "answer": "a", "id": 1}
    book.active.append(list(row))
    book.active.append(list((row | {column: value}).values()))
    book.active.cell(2, list(row).index(column) + 1).number_format = style
    book.save("book.xlsx")
    return "book.xlsx"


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
def test_a_text_that_a_format_disguises_is_refused(column, value, style, cell):
    with pytest.raises(InputError, match=f"the cell {cell} .* Save the sheet as CSV"):
        list(QaReader().read_rows(sheet(column, value, style)))


@pytest.mark.parametrize(
    ("value", "style", "shown"),
    [
        (42, "00000", "00042"),
        (0.1 + 0.2, "General", "0.3"),
        (1200, "0", "1200"),
        (True, "@", "TRUE"),
    ],
)
def test_a_plain_number_is_read_as_it_is_shown(value, style, shown):
    assert next(QaReader().read_rows(sheet("answer", value, style))).golds == [shown]
    assert next(QaReader().read_rows(sheet("id", value, style))).id == shown


@pytest.mark.parametrize(
    ("given", "written"),
    [
        (Decimal("12345678901234567890"), 12345678901234567890),
        (Decimal("1.50"), "1.50"),
        (datetime(2016, 2, 7, 12), "2016-02-07 12:00:00"),
        (date(2016, 2, 7), "2016-02-07"),
        (b"\x00\xff", "00ff"),
        ({"day": date(2016, 2, 7)}, {"day": "2016-02-07"}),
        (UUID(int=1), "00000000-0000-0000-0000-000000000001"),
    ],
    ids=str,
)
def test_any_id_of_parquets_is_written(given, written, esim, tmp_path):
    ids = pyarrow.array([given.bytes], pyarrow.uuid()) if isinstance(given, UUID) else [given]
    table = pyarrow.table({"id": ids, "premise": ["a"], "hypothesis": ["b"]})
    pyarrow.parquet.write_table(table, "rows.parquet")
    assert predict(esim, "rows.parquet", tmp_path, "--use-dataset-reader")[0]["id"] == written


def test_a_word_that_is_cut_within_a_character_spoils_no_other(caplog):
    found = {word: vector.tolist() for word, vector in read_vectors("vectors-cut-word.txt")}
    assert found == {
        "river": pytest.approx([0.1, 0.2, 0.3]),
        "boat": pytest.approx([0.7, 0.8, 0.9]),
    }
    assert "left out: 1" in caplog.text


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
    assert next(NliReader(columns={"premise": "context"}).read_rows(path)).premise == "b"


def test_a_misspelt_label_becomes_no_class(write):
    labels = ["SUPPORTS", "REFUTES"] * 9 + ["SUPORTS"]
    rows = (json.dumps({"premise": "a", "hypothesis": "b", "label": each}) for each in labels)
    with pytest.raises(InputError, match="'SUPORTS' may be a slip for 'SUPPORTS'"):
        prepared(esim_config(train=write("\n".join(rows))))
