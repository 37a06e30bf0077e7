"""Tables without a header, workbooks, Parquet and saved data sets."""

import re
import zipfile

import datasets
import openpyxl
import pandas
import pytest

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.rows.pairs import NliSchema
from allennlp_coverage.tables import workbooks
from tests.core.reading import questions, read

ROWS = [
    ("A dog runs, fast.", 'It "moves".', "entailment"),
    ("1990", "It is; or was, late.", "neutral"),
    ("Café", "Tea", "contradiction"),
]
HEADER = ("premise", "hypothesis", "label")
FRAME = pandas.DataFrame(ROWS, columns=HEADER)
POSITIONS = {"premise": 0, "hypothesis": 1, "label": 2}


def workbook(path, *sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"Part {number}")
        for row in rows:
            sheet.append(row)
    book.save(path)
    return str(path)


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("header", [False, True, ["0", "1", "2"], ["a", "b", "label"]])
def test_columns_by_position(separator, header, write):
    path = write("\ufeff" + FRAME.to_csv(sep=separator, header=header, index=False) + "\n")
    assert read(path, columns=POSITIONS) == ROWS


def test_a_title_and_a_class_with_a_columns_name(write):
    path = write("My pairs\n\nquality,a,b\nprice,c,d\n")
    options = {
        "columns": {"label": 0, "premise": 1, "hypothesis": 2},
        "labels": ["price", "quality"],
    }
    assert read(path, **options) == [("a", "b", "quality"), ("c", "d", "price")]


def test_positions_do_not_hide_a_joined_file_with_other_columns(write):
    path = write("a,b,e\n" * 101 + "hypothesis,premise,label\nb,a,e\n")
    with pytest.raises(InputError, match="line 102: a second header"):
        read(path, columns=POSITIONS)


def test_a_row_of_numbers_is_no_header(write):
    path = write("2\tA b\tC\t1\n3\tD\tE\t0\n4\tF\tG\t2\n")
    assert read(path, columns={"premise": 1, "hypothesis": 2, "label": 3})[0][:2] == ("A b", "C")


def test_positions_that_cannot_be_followed_are_refused(write):
    with pytest.raises(InputError, match="needs 4 cells"):
        read(write("a\tb\te\n"), columns={"premise": 2, "hypothesis": 3})
    with pytest.raises(InputError, match="both commas and semicolons"):
        read(write("a, b;c, d;e\n"), columns=POSITIONS)
    with pytest.raises(InputError, match="positions from 0"):
        read(write("a\tb\te\n"))
    for columns in ({"label": 0}, POSITIONS | {"label": 0}, POSITIONS | {"label": "y"}):
        with pytest.raises(InputError, match="different positions"):
            NliSchema(columns)


@pytest.mark.parametrize(
    "header", ["claim,evidence", "question,sentence", "question2,question1", "#2 String,#1 String"]
)
def test_the_names_of_other_tasks(header, write):
    assert read(write(f"{header},label\nH,P,e\n")) == [("P", "H", "entailment")]


def test_a_file_with_both_sets_of_names_gets_no_warning(write, caplog):
    path = write("claim,evidence,sentence1,sentence2,label\nH,P,P,H,e\n")
    assert read(path) == [("P", "H", "entailment")]
    assert "WARNING" not in caplog.text


def test_a_question_about_a_context_is_no_pair(write):
    with pytest.raises(InputError, match="expected JSON records, or a header"):
        read(write("context,question,label\na,b,e\n"))


def test_parquet_and_workbooks_give_the_rows_of_a_text(tmp_path):
    FRAME.astype({"label": "category"}).to_parquet(tmp_path / "a.PARQUET", row_group_size=2)
    FRAME.set_axis(["x", "y", "z"], axis=1).to_parquet(tmp_path / "b.parquet")
    typed = [("A title",), (), HEADER, ROWS[0], (), (1990, *ROWS[1][1:]), ROWS[2]]
    assert read(tmp_path / "a.PARQUET") == ROWS
    assert read(tmp_path / "b.parquet", columns=POSITIONS) == ROWS
    assert read(workbook(tmp_path / "a.xlsx", [], typed)) == ROWS
    assert read(workbook(tmp_path / "b.xlsx", ROWS), columns=POSITIONS) == ROWS


def test_a_class_labels_names_give_its_numbers_their_meaning(tmp_path):
    dataset = datasets.Dataset.from_pandas(FRAME).class_encode_column("label")
    assert list(dataset["label"]) == [1, 2, 0]
    dataset.to_parquet(tmp_path / "a.parquet")
    datasets.DatasetDict(test=dataset).save_to_disk(str(tmp_path / "saved"))

    assert read(tmp_path / "a.parquet") == read(tmp_path / "saved" / "test") == ROWS
    with pytest.raises(InputError, match=r"splits \['test'\]"):
        read(tmp_path / "saved")
    with pytest.raises(InputError, match="Name its files"):
        read(tmp_path / "saved" / "test" / ".." / "..")


def test_questions_keep_their_offsets(tmp_path):
    row = {"context": " a b\nb", "question": "Which?"}
    dataset = datasets.Dataset.from_list([row | {"answers": {"text": ["b"], "answer_start": [5]}}])
    dataset.to_parquet(tmp_path / "a.parquet")
    dataset.save_to_disk(str(tmp_path / "saved"))
    workbook(tmp_path / "a.xlsx", [(*row, "answer", "answer_start"), (*row.values(), "b", 5)])
    for name in ("a.parquet", "saved", "a.xlsx"):
        (found,) = questions(tmp_path / name)
        assert (found.passage, found.span) == (row["context"], (5, 6))


def test_one_of_several_sheets_is_named(tmp_path):
    path = workbook(tmp_path / "a.xlsx", [HEADER, ROWS[0]], [HEADER, ROWS[1]])
    with pytest.raises(InputError, match=r"sheets are \['Part 0', 'Part 1'\]"):
        read(path)
    assert read(f"{path}!part 1") == [ROWS[1]]


@pytest.mark.parametrize(("cell", "cause"), [("=A1", "no stored value"), ("#N/A", "error #N/A")])
def test_a_cell_without_a_value_is_named(cell, cause, tmp_path):
    rows = [(*HEADER, "note"), (*ROWS[0], cell), (), ("a", "b", cell)]
    with pytest.raises(InputError, match=f"line 4: the column 'label' holds .*{cause}"):
        read(workbook(tmp_path / "a.xlsx", rows))


def test_a_formulas_stored_value_is_read(tmp_path):
    path = workbook(tmp_path / "a.xlsx", [HEADER, ("a", "=1+1", "c")])
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"<v ?/>|<v></v>", b"<v>2</v>", old.read(name)))
    assert read(tmp_path / "b.xlsx") == [("a", "2", "contradiction")]


def test_a_workbook_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="the limit for it is 1,000"):
        read(workbook(tmp_path / "a.xlsx", [HEADER, *ROWS]))


@pytest.mark.parametrize(("name", "kind"), [("a.xlsx", "an Excel"), ("a.parquet", "Parquet")])
def test_a_file_that_belies_its_name_is_refused(name, kind, write):
    with pytest.raises(InputError, match=f"cannot be read as {kind}"):
        read(write("premise,hypothesis\n", name))
