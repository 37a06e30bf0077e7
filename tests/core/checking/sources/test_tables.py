"""Each value of a table or a record is read with its record's name, its key and its unit."""

import datetime
import json

import pandas
import pytest
from openpyxl.styles import Font

from allennlp_coverage.common.errors import InputError
from tests.core.checking.literal import check
from tests.core.checking.sources.made import (
    INPUTS,
    html_table,
    passages,
    read,
    saved,
    word,
    word_row,
    workbook,
)

HEADER = ["Boat", "Deposit ($)", "Daily rent", "Has_motor"]
ROWS = [["Canoe", None, "$25 *", False], ["Dinghy, large", 200, "$60", True]]
WORDED = [
    "Boat Canoe: Deposit ($) is not given; Daily rent is $25 *; Has motor is no.",
    "Boat Dinghy, large: Deposit ($) is 200; Daily rent is $60; Has motor is yes.",
]
TEXTS = [HEADER, *(["" if cell is None else str(cell) for cell in row] for row in ROWS)]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
FRAME = pandas.DataFrame(ROWS, columns=HEADER, dtype=object)
MARKDOWN = "\n".join(f"|{'|'.join(row)}|" for row in [HEADER, ["-"] * 4, *TEXTS[1:]])
FORMS = {
    "csv": lambda folder: saved(folder / "a.csv", FRAME.to_csv(index=False)),
    "tsv": lambda folder: saved(folder / "a.tsv", FRAME.to_csv(index=False, sep="\t")),
    "excel": lambda folder: workbook(folder / "a.xlsx", [HEADER, *ROWS]),
    "markdown": lambda folder: saved(folder / "a.md", MARKDOWN),
    "html": lambda folder: saved(folder / "a.html", html_table(TEXTS)),
    "word": lambda folder: word(
        folder / "a.docx", f"<w:tbl>{''.join(word_row(*row) for row in TEXTS)}</w:tbl>"
    ),
    "dictionaries": lambda _: RECORDS,
    "json": lambda _: json.dumps(RECORDS, indent=1),
    "json in lines": lambda folder: saved(folder / "a.jsonl", "\n".join(map(json.dumps, RECORDS))),
    "json with its header apart": lambda _: json.dumps([HEADER, *ROWS]),
    "lists": lambda _: [HEADER, *ROWS],
    "pandas": lambda _: FRAME,
    "csv as a text": lambda _: FRAME.to_csv(index=False),
    "html as a text": lambda _: html_table(TEXTS),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_table_gives_the_same_passages_in_every_form(form, tmp_path):
    assert read(FORMS[form](tmp_path)) == WORDED


@pytest.mark.parametrize("form", ["json", "csv as a text", "html as a text"])
def test_the_evidence_is_the_users_own_text(form):
    source = FORMS[form](None)
    (claim,) = check(source, "The daily rent of the dinghy is $60.")["claims"]
    quoted = [source[slice(*each["offsets"])] for each in claim["evidence"]]
    assert quoted == [each["text"] for each in claim["evidence"]]
    assert "Dinghy, large" in " ".join(quoted)
    assert "$60" in " ".join(quoted)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("prices.csv", "product Kite stove: price is $45; shipping is $5; stock is 30."),
        ("word-table.docx", "Boat Dinghy: Deposit is $200; Daily rent is $60."),
        ("empty-cell.md", "Boat Canoe: Deposit is not given; Daily rent is $25."),
        (
            "merged-cells.html",
            "Harbour Northgate: Boat is Dinghy; Deposit is $200; Daily rent is $60.",
        ),
    ],
)
def test_each_cell_keeps_its_column(name, expected):
    assert expected in read(INPUTS / name)


GROUPED = [
    "Boat Canoe: Summer Deposit is $80; Summer Rent is $25.",
    "Boat Dinghy: Summer Deposit is $80; Summer Rent is $60.",
]


def test_merged_cells_in_html(tmp_path):
    html = (
        "<table><tr><th rowspan=2>Boat<th colspan=2>Summer<tr><th>Deposit<th>Rent"
        "<tr><td>Canoe<td rowspan=2>$80<td>$25<tr><td>Dinghy<td>$60</table>"
    )
    assert read(saved(tmp_path / "a.html", html)) == GROUPED
    assert read(f"It is so.\n\n{html}\n\nThat is all.") == ["It is so.", *GROUPED, "That is all."]


def test_merged_cells_in_word(tmp_path):
    first, further = '<w:vMerge w:val="restart"/>', ("", "<w:vMerge/>")
    rows = [
        word_row("Boat", ("Summer", '<w:gridSpan w:val="2"/>')),
        word_row("Deposit", "Rent", style='<w:gridBefore w:val="1"/>'),
        word_row("Canoe", ("$80", first), "$25"),
        word_row("Dinghy", further, "$60"),
    ]
    assert read(word(tmp_path / "a.docx", f"<w:tbl>{''.join(rows)}</w:tbl>")) == GROUPED


def test_merged_cells_in_excel(tmp_path):
    def merge(sheet):
        for area in ("A1:A2", "B1:C1", "B3:B4"):
            sheet.merge_cells(area)

    rows = [["Boat", "Summer"], [None, "Deposit", "Rent"], ["Canoe", "$80", "$25"]]
    assert read(workbook(tmp_path / "a.xlsx", [*rows, ["Dinghy", None, "$60"]], merge)) == GROUPED


def test_a_header_of_two_rows_in_csv(tmp_path):
    body = ",Deposit,Rent\nCanoe,$80,$25\nDinghy,$80,$60"
    for groups in ("Boat,Summer,", "Boat,Summer,Summer"):
        assert read(saved(tmp_path / "a.csv", f"{groups}\n{body}")) == GROUPED


def test_a_row_of_units_belongs_to_the_header(tmp_path):
    table = "Boat,Weight,Seats\n,(kg),-\nCanoe,30,2"
    assert read(saved(tmp_path / "a.csv", table)) == ["Boat Canoe: Weight (kg) is 30; Seats is 2."]


@pytest.mark.parametrize(
    "typed",
    [
        "Boat | Deposit | Rent\nCanoe | | $25\nRaft | $9 | $3",
        "| Boat | Deposit | Rent |\n| Canoe | | $25 |\n| Raft | $9 | $3 |",
        "  Boat  Deposit  Rent\n Canoe            $25\n  Raft       $9    $3",
        "```csv\nBoat,Deposit,Rent\nCanoe,,$25\nRaft,$9,$3\n```",
    ],
)
def test_a_table_as_people_type_it(typed, tmp_path):
    expected = [
        "Boat Canoe: Deposit is not given; Rent is $25.",
        "Boat Raft: Deposit is $9; Rent is $3.",
    ]
    assert read(f"We rent boats.\n\n{typed}")[1:] == expected
    if "," in typed:
        assert read(saved(tmp_path / "a.csv", typed)) == expected


def test_json_within_a_string_is_read_as_json():
    source = json.dumps({"result": json.dumps([{"boat": "Cafés", "rent": 25}], indent=1)})
    assert read(source) == ["result: boat Cafés: rent is 25."]
    assert passages(source)[0].own.span.of(source).endswith('rent\\": 25')


def test_a_table_that_only_lays_out_a_page_gives_no_keys(tmp_path):
    inner = html_table([["Boat", "Rent"], ["Canoe", "$25"]])
    page = html_table([["Welcome.", "We are open."], ["Call us.", inner]])
    expected = ["Welcome.", "We are open.", "Call us.", "Boat Canoe: Rent is $25."]
    assert read(saved(tmp_path / "a.html", page)) == expected


def test_keys_and_values_are_no_header(tmp_path):
    html = "<table><tr><th>Hull<td>oak<tr><th>Sail<td>linen</table>"
    assert read(saved(tmp_path / "a.html", html)) == read(html) == ["Hull; oak.", "Sail; linen."]
    assert read(saved(tmp_path / "a.csv", "Rent,$25\nDeposit,$80")) == [
        "Rent; $25.",
        "Deposit; $80.",
    ]


def test_a_row_with_prices_is_no_header(tmp_path):
    table = saved(tmp_path / "a.csv", "Canoe,$80,$25\nRaft,$9,$3")
    assert read(table) == ["Canoe; $80; $25.", "Raft; $9; $3."]


def test_an_icon_is_read_by_its_description(tmp_path):
    html = html_table([["Boat", "Motor"], ["Canoe", '<img src="cross.png" alt="No">']])
    assert read(saved(tmp_path / "a.html", html)) == read(html) == ["Boat Canoe: Motor is No."]


def test_tables_below_each_other_keep_their_own_headers(tmp_path):
    rows = [
        ["Boat", "Rent"],
        ["Canoe", "25"],
        [],
        ["Raft", "9"],
        [],
        ["Pier", "Berths"],
        ["N", "4"],
    ]
    expected = ["Boat Canoe: Rent is 25.", "Boat Raft: Rent is 9.", "Pier N: Berths is 4."]
    assert read(saved(tmp_path / "a.csv", "\n".join(map(",".join, rows)))) == expected
    assert read(workbook(tmp_path / "a.xlsx", rows)) == expected


@pytest.mark.parametrize(
    ("value", "style", "shown"),
    [
        (0.155, "0.0%", "15.5%"),
        (1200, '"$"#,##0.00', "$1,200.00"),
        (-45, '_("$"* #,##0_);_("$"* \\(#,##0\\)', "-$45"),
        (12.5, "#,##0.00\\ [$€-407]", "12.50 €"),
        (2.5, '0 "kg"', "3 kg"),
        (195_000_000, '0,,"m"', "195m"),
        (501, "00000", "00501"),
        (0.1 + 0.2, "General", "0.3"),
        (1250, "0.00E+00", "1250"),
        (datetime.datetime(2024, 3, 1), "m/d/yy", "2024-03-01"),
        (datetime.time(9, 30), "h:mm", "09:30"),
    ],
)
def test_a_workbooks_number_has_the_unit_of_its_format(value, style, shown, tmp_path):
    def style_it(sheet):
        sheet["B2"].number_format = style

    book = workbook(tmp_path / "a.xlsx", [["Item", "Value"], ["Tea", value]], style_it)
    assert read(book) == [f"Item Tea: Value is {shown}."]


def test_a_workbook_is_its_visible_sheets_without_what_is_struck_out(tmp_path):
    def add_sheets(sheet):
        sheet.title, sheet["B2"].font = "North", Font(strike=True)
        for title, state in (("South", "visible"), ("Old", "hidden")):
            other = sheet.parent.create_sheet(title)
            other.sheet_state = state
            other.append(["Boat", "Rent"])
            other.append(["Raft", 9])

    book = workbook(tmp_path / "a.xlsx", [["Boat", "Rent"], ["Canoe", 25]], add_sheets)
    south = "Boat Raft: Rent is 9."
    north = "Boat Canoe: Rent is not given."
    assert read(book) == ["North:", f"North: {north}", "South:", f"South: {south}"]
    assert read(tmp_path / "a.xlsx!south") == [south]


def test_a_formula_without_a_value_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"Sheet!B2 holds a formula"):
        read(workbook(tmp_path / "a.xlsx", [["Boat", "Rent"], ["Canoe", "=1+2"]]))


def test_a_cell_too_many_is_refused_with_its_line(tmp_path):
    with pytest.raises(InputError, match="line 3: expected 2 cells"):
        read(saved(tmp_path / "a.csv", "Boat,Rent\nCanoe,$25\nYacht,$1,200\nRaft,$9\n"))


def test_json_with_a_comment_is_read_as_the_table_that_it_holds():
    expected = "product Heron tent: price is $120; warranty is two years; colour is green."
    assert read(INPUTS / "products-comment.json")[0] == expected
    assert read(INPUTS / "products-comment.json") == read(INPUTS / "products-semicolons.csv")


@pytest.mark.parametrize(
    "spelled",
    [
        '```json\n[{"boat": "Canoe", "rent": 25}, {"boat": "Raft", "rent": 9}]\n```',
        '[{"boat": "Canoe", "rent": 25,}, /* new */ {"boat": "Raft", "rent": 9},]',
        "[{'boat': 'Canoe', 'rent': 25}, {'boat': 'Raft', 'rent': 9}]",
        "[{ boat: 'Canoe', rent: 25 }, { boat: 'Raft', rent: 9 }]",
        '{"boat": ["Canoe", "Raft"], "rent": [25, 9]}',
        '{"boat": {"0": "Canoe", "1": "Raft"}, "rent": {"0": 25, "1": 9}}',
        'It gave: [{"boat": "Canoe", "rent": 25}, {"boat": "Raft", "rent": 9}, ...]',
    ],
)
def test_json_as_tools_and_people_write_it(spelled):
    assert read(spelled)[-2:] == ["boat Canoe: rent is 25.", "boat Raft: rent is 9."]


def test_broken_json_is_refused_with_its_place(tmp_path):
    with pytest.raises(InputError, match="source 1, line 2, column 18: not valid JSON"):
        read('[{"boat": "Canoe"},\n {"boat": "Raft" "rent": 9}]')
    with pytest.raises(InputError, match=r"a\.json, line 1, column 8: not valid JSON"):
        read(saved(tmp_path / "a.json", "{boat: Canoe}"))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ({"order": "A7", "signature_required": False}, "order A7: signature required is no."),
        ({"order": "A7", "amountCents": 14900}, "order A7: amount cents is 14900."),
        ("|Year|Revenue ($m)|\n|-|-|\n|2023|195|", "Year 2023: Revenue ($m) is 195."),
        ("||Solo|Team|\n|-|-|-|\n|Backups|\u2717|\u2713|", "Backups: Solo is no; Team is yes."),
        ({"order": "A7", "buyer": {"city": "York"}}, "order A7: buyer: city is York."),
    ],
)
def test_a_value_is_read_with_its_record_key_and_unit(source, expected):
    assert read(source)[-1] == expected


def test_every_line_of_a_long_record_has_its_name():
    found = read({"id": 7, "name": "Canoe", **{f"part {n}": "of oak" for n in range(30)}})
    assert len(found) > 2
    assert all("Canoe" in line for line in found)
